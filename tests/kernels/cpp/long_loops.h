// arch: wh
// Loops too long to unroll.
inline void alternating() {
    for (int d = 0; d < 1000; d++) {
        TT_SFPMULI(0x4000, d & 1, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void alternating_last() {
    for (int d = 0; d < 1000; d++) {
        TT_SFPMULI(0x4000, d & 1, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void thirds() {
    for (int d = 0; d < 100; d++) {
        TT_SFPMULI(0x4000, d % 3, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void pairs() {
    for (int d = 0; d < 64; d++) {
        TT_SFPMULI(0x4000, (d >> 1) & 1, 0); // expect: wh=hazard
    }
    TTI_SFPNOP;
}

inline void one_bare_pass() {
    for (int d = 0; d < 500; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (d != 317) TTI_SFPNOP;
    }
}

inline void bare_pass_out_of_range() {
    for (int d = 0; d < 500; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (d != 500) TTI_SFPNOP;
    }
}

inline void last_pass_bare() {
    for (int d = 0; d < 500; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (d < 499) TTI_SFPNOP;
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void last_pass_bare_and_read() {
    for (int d = 0; d < 500; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (d < 499) TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void late_passes_bare() {
    for (int d = 0; d < 64; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (d < 40) TTI_SFPNOP;
    }
    TTI_SFPNOP;
}

inline void every_sixteenth() {
    for (int d = 0; d < 64; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (d % 48 != 47) TTI_SFPNOP;
    }
    TTI_SFPNOP;
}

inline void long_countdown() {
    for (int d = 100; d > 0; d--) {
        TT_SFPMULI(0x4000, d & 1, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void long_stride() {
    for (int d = 0; d < 256; d += 2) {
        TT_SFPMULI(0x4000, d & 1, 0); // expect: wh=hazard
    }
    TTI_SFPNOP;
}

inline void long_nest() {
    for (int f = 0; f < 64; f++) {
        for (int d = 0; d < 64; d++) {
            TT_SFPMULI(0x4000, d & 3, 0); // expect: wh=safe
        }
    }
    TTI_SFPNOP;
}

inline void value_after() {
    int i = 0;
    for (; i < 1000; i++) {
        TTI_SFPNOP;
    }
    TT_SFPMULI(0x4000, i - 998, 0); // expect: wh=safe
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void billion() {
    for (int d = 0; d < 1000000000; d++) {
        TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    }
    TTI_SFPNOP;
}
