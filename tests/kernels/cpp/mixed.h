// arch: wh
// Several idioms at once, as kernels combine them.
enum class Format { Float32, Float16, Int32 };

constexpr bool is_float(Format format) { return format == Format::Float32 || format == Format::Float16; }

template <Format FORMAT>
constexpr bool IS_WIDE = FORMAT != Format::Float16;

template <Format FORMAT>
inline void predicates() {
    if constexpr (is_float(FORMAT) && IS_WIDE<FORMAT>) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if constexpr (FORMAT == Format::Float32) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int COUNT>
inline void remainder() {
    for (int i = 0; i < COUNT / 2; i++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        TTI_SFPMULI(0x4000, 1, 0); // expect: wh=safe
    }
    if constexpr (COUNT % 2) TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPNOP;
}

template <std::uint32_t BASE>
inline void offsets() {
    TT_SFPMULI(0x4000, BASE, 0); // expect: wh=safe
    TT_SFPSTORE(BASE + 1, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, BASE + 1, 0); // expect: wh=hazard
    TT_SFPSTORE(1 + BASE, 0, ADDR_MOD_3, 0);
}

inline void masked(std::uint32_t reg) {
    TT_SFPMULI(0x4000, reg & 3, 0); // expect: wh=safe
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, 4 + reg % 4, 0); // expect: wh=safe
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void recursive_lambda() {
    auto down = [](auto&& self, int n) -> void {
        TT_SFPMULI(0x4000, n, 0); // expect: wh=safe
        if (n > 0) self(self, n - 1);
    };
    down(down, 3);
    TTI_SFPNOP;
}

inline void lambda_default() {
    auto store = [](std::uint32_t reg = 2) { TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0); };
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=hazard
    store();
}

inline void lambda_return(bool skip) {
    auto pad = [&] {
        if (skip) return;
        TTI_SFPNOP;
    };
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    pad();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void index_lambda() {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        (
            [&] {
                TT_SFPMULI(0x4000, I, 0); // expect: wh=safe
            }(),
            ...);
    }(std::make_index_sequence<4>{});
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline bool padded(bool wanted) {
    if (wanted) {
        TTI_SFPNOP;
    }
    return wanted;
}

inline void result_decides(bool wanted) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (!padded(wanted)) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline std::uint32_t load_into(std::uint32_t reg) {
    TTI_SFPNOP;
    return reg;
}

inline void call_in_operand() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    TT_SFPSTORE(load_into(0), 0, ADDR_MOD_3, 0);
}

inline void function_table() {
    constexpr std::uint32_t (*STEPS[])(std::uint32_t) = {load_into, load_into};
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    STEPS[1](0);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void halving(std::uint32_t n) {
    for (std::uint32_t width = n; width > 1; width >>= 1) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (width > 1) TTI_SFPNOP;
    }
}

inline void countdown(int n) {
    for (int left = n; left > 0; --left) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (left > 1) TTI_SFPNOP;
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void chunks(std::uint32_t n) {
    for (std::uint32_t at = 0; at < n; at += 4) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (at + 4 < n) TTI_SFPNOP;
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}
