// arch: wh
// Loops whose length is an argument.
template <int ITERATIONS>
inline void alternating() {
    for (int d = 0; d < ITERATIONS; d++) {
        TT_SFPMULI(0x4000, d & 1, 0); // expect: wh=safe
    }
    TTI_SFPNOP;
}

template <int ITERATIONS>
inline void pipelined() {
    for (int d = 0; d < ITERATIONS; d++) {
        TT_SFPMULI(0x4000, d % 2, 0); // expect: wh=safe
        TT_SFPSTORE((d + 1) % 2, 0, ADDR_MOD_3, 0);
    }
}

template <int ITERATIONS>
inline void pipelined_badly() {
    for (int d = 0; d < ITERATIONS; d++) {
        TT_SFPSTORE((d + 1) & 1, 0, ADDR_MOD_3, 0);
        TT_SFPMULI(0x4000, d & 1, 0); // expect: wh=hazard
    }
    TTI_SFPNOP;
}

inline void toggled(int n) {
    int reg = 0;
    for (int d = 0; d < n; d++) {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=safe
        reg ^= 1;
    }
    TTI_SFPNOP;
}

inline void flipped(int n) {
    bool odd = false;
    while (n--) {
        TT_SFPMULI(0x4000, odd ? 2 : 3, 0); // expect: wh=safe
        odd = !odd;
    }
    TTI_SFPNOP;
}

inline void swapped(int n) {
    int a = 0, b = 1;
    for (int d = 0; d < n; d++) {
        TT_SFPSTORE(b, 0, ADDR_MOD_3, 0);
        TT_SFPMULI(0x4000, a, 0); // expect: wh=hazard
        std::swap(a, b);
    }
    TTI_SFPNOP;
}

inline void rotated(std::uint32_t n) {
    std::uint32_t reg = 0;
    for (std::uint32_t d = 0; d < n; d++) {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=safe
        reg = (reg + 1) % 3;
    }
    TTI_SFPNOP;
}

inline void padded_between(int n) {
    for (int d = 0; d < n; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (d != n - 1) TTI_SFPNOP;
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void padded_before(int n) {
    for (int d = 0; d < n; d++) {
        if (d > 0) TTI_SFPNOP;
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    TTI_SFPNOP;
}

inline void padded_last(int n) {
    for (int d = 0; d < n; d++) {
        TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (d + 1 == n) TTI_SFPNOP;
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void first_flag(int n) {
    bool first = true;
    for (int d = 0; d < n; d++) {
        if (!first) TTI_SFPNOP;
        first = false;
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    TTI_SFPNOP;
}

inline void known_to_run(int n) {
    if (n < 1) return;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    for (int d = 0; d < n; d++) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int COUNT>
inline void asserted_to_run() {
    static_assert(COUNT > 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    for (int d = 0; d < COUNT; d++) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

template <int COUNT>
inline void asserted_single() {
    static_assert(COUNT <= 1);
    for (int d = 0; d < COUNT; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    TTI_SFPNOP;
}

inline void same_bound_twice(int n) {
    for (int d = 0; d < n; d++) {
        TTI_SFPNOP;
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    }
    for (int d = 0; d < n; d++) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void consecutive(std::uint32_t n) {
    for (std::uint32_t d = 0; d < n; d++) {
        TT_SFPMULI(0x4000, d, 0); // expect: wh=safe
    }
    TTI_SFPNOP;
}

inline void return_inside(int n, int stop) {
    for (int d = 0; d < n; d++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=uncertain
        if (d == stop) return;
        TTI_SFPNOP;
    }
}

inline void invariant_test(int n, bool pad) {
    for (int d = 0; d < n; d++) {
        if (pad) TTI_SFPNOP;
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
        if (!pad) TTI_SFPNOP;
    }
    TTI_SFPNOP;
}
