// arch: wh
// Token pasting, variadic macros and #if arithmetic.
#define LREG(n) p_sfpu::LREG##n
#define ISSUE(name, ...) TTI_##name(__VA_ARGS__)
#define CALL(function, ...) function(0, ##__VA_ARGS__)
#define TWICE(statement) \
    do {                 \
        statement;       \
        statement;       \
    } while (0)
#define EACH(apply) apply(1) apply(2)
#define STORE(reg) TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
#define DEPTH 2
#define PAD_IF(condition) \
    if constexpr (condition) TTI_SFPNOP

inline void store(std::uint32_t reg, bool pad = false) {
    if (pad) TTI_SFPNOP;
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
}

inline void pasted() {
    TT_SFPMULI(0x4000, LREG(3), 0); // expect: wh=hazard
    ISSUE(SFPSTORE, 3, 0, ADDR_MOD_3, 0);
}

inline void variadic() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    CALL(store);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    CALL(store, true);
}

inline void listed() {
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    EACH(STORE);
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=safe
    EACH(STORE);
}

inline void repeated() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    TWICE(store(1));
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void conditional() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    PAD_IF(DEPTH > 1);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    PAD_IF(DEPTH > 2);
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void arithmetic() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
#if (DEPTH << 2) - 1 == 7 && !defined(ARCH_BLACKHOLE)
    TTI_SFPNOP;
#endif
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void switched() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
#if !defined(FAST) || LEVEL < 2
    TTI_SFPNOP;
#endif
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void correlated() {
#ifdef FAST
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
#endif
#if defined FAST
    TTI_SFPNOP;
#endif
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void negative_level() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
#if LEVEL >= 0
    TTI_SFPNOP;
#endif
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void redefined() {
#define TARGET 1
    TT_SFPMULI(0x4000, TARGET, 0); // expect: wh=safe
#undef TARGET
#define TARGET 2
    TT_SFPSTORE(TARGET, 0, ADDR_MOD_3, 0);
}
#ifdef WIDE
constexpr std::uint32_t OUT = 4;
#else
constexpr std::uint32_t OUT = 0;
#endif
inline void configured_constant() {
    TT_SFPMULI(0x4000, OUT, 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}
#ifdef UNPADDED
#define GAP
#else
#define GAP TTI_SFPNOP
#endif
inline void configured_macro() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    GAP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
