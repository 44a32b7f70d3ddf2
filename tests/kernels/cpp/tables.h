// arch: wh
// Registers that come from arrays.
constexpr std::uint32_t ORDER[] = {2, 0, 3, 1};
constexpr std::array<std::uint32_t, 3> TRIPLE = {4, 5, 6};
constexpr std::uint32_t GRID[2][2] = {{0, 1}, {1, 2}};
constexpr std::uint32_t SHORT[4] = {3, 2};

struct Step {
    std::uint32_t from, to;
};

constexpr Step STEPS[] = {{0, 1}, {2, 3}};

constexpr auto make_table() {
    std::array<std::uint32_t, 4> table{};
    for (std::uint32_t i = 0; i < 4; i++) table[i] = 7 - i;
    return table;
}

inline void by_range() {
    for (auto reg : ORDER) {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void by_list() {
    for (std::uint32_t reg : {0u, 2u, 4u}) {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=safe
    }
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void by_size() {
    for (std::uint32_t i = 0; i < TRIPLE.size(); i++) {
        TT_SFPMULI(0x4000, TRIPLE[i], 0); // expect: wh=safe
    }
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

inline void by_sizeof() {
    for (std::uint32_t i = 0; i < sizeof(ORDER) / sizeof(ORDER[0]); i++) {
        TT_SFPMULI(0x4000, ORDER[i], 0); // expect: wh=safe
    }
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void by_accessors() {
    TT_SFPMULI(0x4000, TRIPLE.at(2), 0); // expect: wh=hazard
    TT_SFPSTORE(TRIPLE.back(), 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, TRIPLE.front(), 0); // expect: wh=safe
    TT_SFPSTORE(std::get<1>(TRIPLE), 0, ADDR_MOD_3, 0);
}

inline void grid() {
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            TT_SFPMULI(0x4000, GRID[i][j], 0); // expect: wh=hazard
        }
    TTI_SFPNOP;
}

inline void zero_filled() {
    for (auto reg : SHORT) {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    }
    TTI_SFPNOP;
}

inline void steps() {
    for (const auto& [from, to] : STEPS) {
        TT_SFPMULI(0x4000, to, 0); // expect: wh=safe
        TT_SFPSTORE(from, 0, ADDR_MOD_3, 0);
    }
}

inline void computed() {
    constexpr auto table = make_table();
    TT_SFPMULI(0x4000, table[1], 0); // expect: wh=hazard
    TTI_SFPSTORE(6, 0, ADDR_MOD_3, 0);
}

inline void filled_later() {
    std::uint32_t regs[2];
    regs[0] = 3;
    regs[1] = 4;
    TT_SFPMULI(0x4000, regs[0], 0); // expect: wh=safe
    TT_SFPSTORE(regs[1], 0, ADDR_MOD_3, 0);
}

inline void changed_by_range() {
    std::uint32_t regs[] = {0, 1};
    for (auto& reg : regs) reg += 2;
    TT_SFPMULI(0x4000, regs[0], 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void through_pointer() {
    std::uint32_t regs[] = {0, 1};
    std::uint32_t* p = regs;
    p[1] = 5;
    TT_SFPMULI(0x4000, regs[1], 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void moving_pointer() {
    const std::uint32_t* p = ORDER + 1;
    TT_SFPMULI(0x4000, *p++, 0); // expect: wh=safe
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, *p, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void filled() {
    std::array<std::uint32_t, 2> regs = {0, 1};
    regs.fill(4);
    TT_SFPMULI(0x4000, regs[0], 0); // expect: wh=hazard
    TTI_SFPSTORE(4, 0, ADDR_MOD_3, 0);
}

inline void run_time_index(std::uint32_t i) {
    TT_SFPMULI(0x4000, TRIPLE[i], 0); // expect: wh=safe
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, TRIPLE[i], 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}
