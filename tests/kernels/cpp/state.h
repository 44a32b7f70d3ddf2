// arch: wh
// Values that outlive a statement or a call.
struct Cursor {
    std::uint32_t reg = 0;

    std::uint32_t next() { return reg++; }
};

struct Nested {
    Cursor inner;
    std::uint32_t spare[2];
};

std::uint32_t shared_register;

inline void move_on() { shared_register++; }

inline void advance(Cursor& cursor) { cursor.next(); }

inline void advance_all(Cursor* cursors, int count) {
    for (int i = 0; i < count; i++) cursors[i].next();
}

inline void in_an_address() {
    Cursor cursor;
    TT_SFPSTORE(7, 0, ADDR_MOD_3, cursor.next());
    TT_SFPMULI(0x4000, cursor.reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void nested() {
    Nested nested{};
    advance(nested.inner);
    nested.spare[1] = 1;
    TT_SFPMULI(0x4000, nested.inner.reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void elements() {
    Cursor cursors[2];
    cursors[1].reg = 0;
    advance_all(cursors, 2);
    TT_SFPMULI(0x4000, cursors[1].reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void first_call_only() {
    static bool first = true;
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    if (first) TTI_SFPNOP;
    first = false;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void global() {
    TT_SFPMULI(0x4000, shared_register, 0); // expect: wh=uncertain
    move_on();
    TT_SFPSTORE(shared_register + 1, 0, ADDR_MOD_3, 0);
}

inline void polled(volatile std::uint32_t* ready) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    while (!*ready) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void copied_out() {
    std::uint32_t reg = 0;
    const std::uint32_t one = 1;
    std::memcpy(&reg, &one, 4);
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=uncertain
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void exchanged() {
    std::uint32_t reg = 0;
    std::exchange(reg, 1);
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=uncertain
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void changed_in_branch(bool late) {
    std::uint32_t reg = 0;
    if (late) reg = 1;
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=safe
    TT_SFPSTORE(late ? 0 : 1, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void captured_later() {
    std::uint32_t reg = 0;
    auto scale = [&] {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    };
    reg = 1;
    scale();
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void declared_in_case(int op) {
    switch (op) {
        case 0:
            std::uint32_t reg;
            reg = 1;
            [[fallthrough]];
        default:
            reg = 2;
            TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    }
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void grid_element() {
    std::uint32_t grid[2][2] = {{0, 1}, {2, 3}};
    grid[1][0] = 5;
    TT_SFPMULI(0x4000, grid[1][0], 0); // expect: wh=hazard
    TTI_SFPSTORE(5, 0, ADDR_MOD_3, 0);
}

inline void written_in_long_loop() {
    std::uint32_t regs[2] = {0, 0};
    for (int i = 0; i < 1000; i++) {
        if (i == 900) regs[0] = 1;
    }
    TT_SFPMULI(0x4000, regs[0], 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void set_in_long_loop() {
    bool pad = true;
    for (int i = 0; i < 100; i++) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
        if (pad) TTI_SFPNOP;
        if (i == 70) pad = false;
    }
    TTI_SFPNOP;
}
