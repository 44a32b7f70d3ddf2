// arch: wh
// Loops with constant bounds: the first and the last pass decide what meets the code around them.
inline void down() {
    for (int i = 3; i >= 0; i--) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void down_clear() {
    for (int i = 3; i >= 0; --i) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void down_in_test() {
    for (std::uint32_t i = 4; i-- > 0;) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void down_until_wrap() {
    for (std::uint32_t i = 3; i < 4; i--) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void stride() {
    for (int i = 0; i < 7; i += 2) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(6, 0, ADDR_MOD_3, 0);
}

inline void stride_clear() {
    for (int i = 0; i != 6; i += 2) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(6, 0, ADDR_MOD_3, 0);
}

inline void doubling() {
    for (int i = 1; i < 8; i <<= 1) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

inline void two_counters() {
    for (int i = 0, j = 7; i < j; i++, j--) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
        TT_SFPSTORE(j, 0, ADDR_MOD_3, 0);
    }
}

inline void nested() {
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 4; j++) {
            TT_SFPMULI(0x4000, 4 * i + j, 0); // expect: wh=safe
        }
    }
    TTI_SFPNOP;
}

inline void triangle() {
    for (int i = 0; i < 3; i++) {
        for (int j = i; j < 3; j++) {
            TT_SFPMULI(0x4000, j, 0); // expect: wh=hazard
        }
    }
    TTI_SFPNOP;
}

inline void never_entered() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    for (int i = 4; i < 4; i++) {
        TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void once() {
    do {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    } while (0);
    TTI_SFPNOP;
}

inline void endless_with_break() {
    int i = 0;
    for (;;) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
        if (++i == 4) break;
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void counter_outlives() {
    int i = 0;
    while (i < 5) i++;
    TT_SFPMULI(0x4000, i, 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void counter_seen_by_lambda() {
    int i;
    auto scale = [&] {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=hazard
    };
    for (i = 0; i < 4; i++) {
        TTI_SFPNOP;
        scale();
    }
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void bound_shrinks() {
    int n = 4;
    for (int i = 0; i < n; i++) {
        n--;
        TT_SFPMULI(0x4000, n, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
