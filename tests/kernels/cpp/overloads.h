// arch: wh
// Overloads, default arguments and constexpr functions.
enum class Format { Half, Full };

struct PadTag {};

struct BareTag {};

inline void gap(PadTag) { TTI_SFPNOP; }

inline void gap(BareTag) {}

inline void step(Format) { TTI_SFPNOP; }

inline void step(std::uint32_t reg) { TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0); }

inline void flag(bool) { TTI_SFPNOP; }

inline void flag(int) {}

inline void scale(float) {}

inline void scale(int) { TTI_SFPNOP; }

inline void load(std::uint32_t reg = 2, bool pad = false);

inline void load(std::uint32_t reg, bool pad) {
    if (pad) TTI_SFPNOP;
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
}

template <bool PAD>
inline std::enable_if_t<PAD> enabled() {
    TTI_SFPNOP;
}

template <bool PAD>
inline std::enable_if_t<!PAD> enabled() {}

template <int COUNT>
    requires(COUNT > 0)
inline void constrained() {
    TTI_SFPNOP;
}

template <int COUNT>
    requires(COUNT == 0)
inline void constrained() {}

constexpr std::uint32_t log2_of(std::uint32_t n) { return n <= 1 ? 0 : 1 + log2_of(n / 2); }

constexpr std::uint32_t reg_of(Format format) {
    switch (format) {
        case Format::Half:
            return 1;
        default:
            return 2;
    }
}

inline void tags() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    gap(PadTag{});
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    gap(BareTag());
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void by_enum() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    step(Format::Half);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    step(0u);
}

inline void by_bool() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    flag(true);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    flag(1);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void by_float(float x, int n) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    scale(x);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    scale(n);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void defaults() {
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=hazard
    load();
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=safe
    load(1);
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=safe
    load(2, true);
}

inline void by_enable_if() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    enabled<true>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    enabled<false>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void by_constraint() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    constrained<1>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    constrained<0>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void computed() {
    TT_SFPMULI(0x4000, log2_of(8), 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, std::min(log2_of(64), 2u), 0); // expect: wh=safe
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

template <Format FORMAT>
inline void computed_from_unknown() {
    TT_SFPMULI(0x4000, reg_of(FORMAT), 0); // expect: wh=safe
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, reg_of(FORMAT), 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}
