// arch: wh
// Locals that change through a reference, a pointer or a call.
struct Cursor {
    std::uint32_t reg = 0;

    void next() { reg++; }

    std::uint32_t& slot() { return reg; }
};

inline void bump(std::uint32_t& reg) { reg++; }

inline void bump_at(std::uint32_t* reg) { ++*reg; }

inline void bump_copy(std::uint32_t reg) { reg++; }

inline void by_reference() {
    std::uint32_t reg = 0;
    bump(reg);
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void by_pointer() {
    std::uint32_t reg = 0;
    bump_at(&reg);
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void by_value() {
    std::uint32_t reg = 0;
    bump_copy(reg);
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=safe
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void element() {
    std::uint32_t regs[] = {0, 4};
    bump(regs[0]);
    TT_SFPMULI(0x4000, regs[0], 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void decayed() {
    std::uint32_t regs[] = {0, 4};
    bump_at(regs);
    TT_SFPMULI(0x4000, regs[0], 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void alias() {
    std::uint32_t reg = 0;
    std::uint32_t& same = reg;
    same = 2;
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void either(bool first) {
    std::uint32_t a = 0, b = 0;
    (first ? a : b) = 2;
    TT_SFPMULI(0x4000, a, 0); // expect: wh=uncertain
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void either_reference(bool first) {
    std::uint32_t a = 0, b = 0;
    std::uint32_t& one = first ? a : b;
    one = 2;
    TT_SFPMULI(0x4000, a, 0); // expect: wh=uncertain
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void either_pointer(bool first) {
    std::uint32_t a = 0, b = 0;
    std::uint32_t* one = first ? &a : &b;
    *one = 2;
    TT_SFPMULI(0x4000, a, 0); // expect: wh=uncertain
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void method() {
    Cursor cursor;
    cursor.next();
    TT_SFPMULI(0x4000, cursor.reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void returned_reference() {
    Cursor cursor;
    cursor.slot() = 3;
    TT_SFPMULI(0x4000, cursor.reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void bound_by_name() {
    Cursor cursor;
    auto& [reg] = cursor;
    reg = 3;
    TT_SFPMULI(0x4000, cursor.reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}

inline void tied() {
    std::uint32_t a = 0, b = 1;
    std::tie(a, b) = std::make_pair(b, a);
    TT_SFPMULI(0x4000, a, 0); // expect: wh=uncertain
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void post_increment() {
    std::uint32_t reg = 0;
    TT_SFPMULI(0x4000, reg++, 0); // expect: wh=safe
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
    TT_SFPMULI(0x4000, ++reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(2, 0, ADDR_MOD_3, 0);
}

inline void shadowed() {
    std::uint32_t reg = 0;
    {
        std::uint32_t reg = 1;
        reg++;
    }
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void narrowed() {
    std::uint8_t reg = 255;
    reg += 2;
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void lambda_writes() {
    std::uint32_t reg = 0;
    auto next = [&] { reg++; };
    next();
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void lambda_copies() {
    std::uint32_t reg = 0, other = 0;
    auto scale = [=, &other] {
        TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    };
    reg = 1;
    scale();
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void lambda_alias() {
    std::uint32_t reg = 0;
    auto next = [&own = reg] { own++; };
    next();
    TT_SFPMULI(0x4000, reg, 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

inline void lambda_state() {
    auto next = [reg = 0]() mutable { return reg++; };
    next();
    TT_SFPMULI(0x4000, next(), 0); // expect: wh=hazard
    TTI_SFPSTORE(1, 0, ADDR_MOD_3, 0);
}

bool global_flag;

inline void global_flipped() {
    if (global_flag) {
        TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    }
    global_flag = !global_flag;
    if (global_flag) TTI_SFPNOP;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
