// arch: wh
// Recordings made by helpers, loops and init functions, at constant and symbolic slots.
constexpr std::uint32_t BODY = 4, BODY_LENGTH = 2;

inline void body() {
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
}

inline void square_init() {
    lltt::record(BODY, BODY_LENGTH);
    body();
}

inline void square() {
    for (int d = 0; d < 8; d++) lltt::replay(BODY, BODY_LENGTH);
    TTI_SFPNOP;
}

inline void recorded_loop() {
    lltt::record(8, 4);
    for (int i = 0; i < 4; i++) {
        TT_SFPMULI(0x4000, i, 0); // expect: wh=safe
    }
    lltt::replay(8, 4);
    lltt::replay(8, 4);
    TTI_SFPNOP;
}

template <std::uint32_t SLOT>
inline void symbolic() {
    lltt::record(SLOT, 2);
    TTI_SFPNOP;
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    lltt::replay(SLOT, 2);
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

template <std::uint32_t SLOT>
inline void symbolic_part() {
    lltt::record(SLOT, 3);
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=safe
    TTI_SFPNOP;
    lltt::replay(SLOT + 1, 2);
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void start_recording(std::uint32_t length) { lltt::record(16, length); }

inline void opened_by_helper() {
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=hazard
    start_recording(1);
    TTI_SFPNOP;
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void overwritten() {
    lltt::record(20, 1);
    TTI_SFPNOP;
    lltt::record(20, 1);
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    lltt::replay(20, 1);
}

template <bool PAD>
inline void chosen_length() {
    lltt::record(24, PAD ? 2 : 1);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    if constexpr (PAD) TTI_SFPNOP;
    lltt::replay(24, PAD ? 2 : 1);
    if constexpr (!PAD) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
