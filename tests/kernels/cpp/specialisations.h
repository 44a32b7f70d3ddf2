// arch: wh
// Templates with explicit and partial specialisations.
template <int MODE>
inline void finish() {
    TTI_SFPNOP;
}

template <>
inline void finish<2>() {
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int MODE>
struct Traits {
    static constexpr std::uint32_t reg = 0;

    static void pad() { TTI_SFPNOP; }
};

template <>
struct Traits<1> {
    static constexpr std::uint32_t reg = 1;

    static void pad() {}
};

template <int MODE>
constexpr std::uint32_t reg_for = 0;
template <>
constexpr std::uint32_t reg_for<1> = 1;

template <int I, bool LAST>
struct Unroll {
    static void run() { TT_SFPSTORE(I, 0, ADDR_MOD_3, 0); }
};

template <int I>
struct Unroll<I, true> {
    static void run() { TTI_SFPNOP; }
};

template <std::uint32_t REG, std::uint32_t NEXT = REG + 1>
struct Pair {
    static constexpr std::uint32_t second = NEXT;

    void scale() {
        TT_SFPMULI(0x4000, REG, 0); // expect: wh=safe
        TT_SFPSTORE(NEXT, 0, ADDR_MOD_3, 0);
    }
};

struct Padded {
    static void between() { TTI_SFPNOP; }
};

struct Bare {
    static void between() {}
};

inline void general_function() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    finish<1>();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void special_function() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    finish<2>();
}

template <int MODE>
inline void either_function() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    finish<MODE>();
}

inline void members() {
    TT_SFPMULI(0x4000, Traits<0>::reg, 0); // expect: wh=safe
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, Traits<1>::reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void methods() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    Traits<0>::pad();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    Traits<1>::pad();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int MODE>
inline void either_class() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    Traits<MODE>::pad();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void aliased() {
    using Chosen = Traits<1>;
    TT_SFPMULI(0x4000, Chosen::reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void variables() {
    TT_SFPMULI(0x4000, reg_for<0>, 0); // expect: wh=safe
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, reg_for<1>, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void partial() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    Unroll<3, false>::run();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    Unroll<3, true>::run();
}

inline void defaulted() {
    TT_SFPMULI(0x4000, Pair<2>::second, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void object() {
    Pair<2> pair;
    pair.scale();
}

template <typename Policy>
inline void with_padded() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    Policy::between();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <typename Policy>
inline void with_bare() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    Policy::between();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void policies() {
    with_padded<Padded>();
    with_bare<Bare>();
}
