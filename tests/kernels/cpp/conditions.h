// arch: wh
// Tests of one symbol are correlated, however they are spelled.
enum class Mode { Fast, Exact, Off };

template <int WIDTH>
inline void ordered() {
    if constexpr (WIDTH >= 4) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if constexpr (WIDTH > 2) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int WIDTH>
inline void ordered_gap() {
    if constexpr (WIDTH >= 2) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    }
    if constexpr (WIDTH > 2) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void two_unknowns(int a, int b) {
    if (a < b) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (b >= a) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void de_morgan(bool a, bool b) {
    if (a && !b) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (not(!a or b)) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void named(int n) {
    const bool wide = n > 8;
    if (wide) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (n > 4) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void changed(bool pad) {
    if (pad) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    }
    pad = !pad;
    if (pad) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void masked(std::uint32_t flags) {
    if (flags & 4) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if ((flags & 4) != 0) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void other_bit(std::uint32_t flags) {
    if (flags & 4) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    }
    if (flags & 2) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void parity(std::uint32_t n) {
    if (n % 2 == 1) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (n & 1) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int COUNT>
inline void signed_parity() {
    if constexpr (COUNT % 2 != 0) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if constexpr (COUNT % 2) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void all_ones() {
    TT_SFPMULI(0x4000, ~0u >> 29, 0); // expect: wh=hazard
    TTI_SFPSTORE(7, 0, ADDR_MOD_3, 0);
}

template <Mode MODE>
inline void exhaustive() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if constexpr (MODE == Mode::Fast)
        TTI_SFPNOP;
    else if constexpr (MODE == Mode::Exact)
        TTI_SFPNOP;
    else if constexpr (MODE == Mode::Off)
        TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <typename T>
inline void by_type_spelling() {
    if constexpr (std::is_same_v<T, float>) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if constexpr (std::is_same<float, T>::value) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <typename T>
inline void by_size() {
    if constexpr (sizeof(T) == 4) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if constexpr (sizeof(T) > 2) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void with_initialiser(int n) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if (int m = n + 1; m > n) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void short_circuit(bool a) {
    auto pad = [] {
        TTI_SFPNOP;
        return true;
    };
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (a && pad()) {
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void chosen_register(bool a) {
    TT_SFPMULI(0x4000, a ? 0 : 1, 0); // expect: wh=safe
    TT_SFPSTORE(a ? 1 : 0, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, a ? 0 : 1, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void hinted(bool a) {
    if (a) [[likely]] {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (__builtin_expect(a, 1)) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void by_float(float x) {
    if (x > 0.5f) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    if (x > 0.5f) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void between_integers(float x) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (x <= 0 || x >= 1) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
