// arch: wh
// An operator of a class is a call.
inline int store(int reg) {
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
    return 1;
}

struct Port {
    int reg;
    void operator<<(int) { store(reg); }
    void operator ++() { reg++; }
    void operator++(int) { store(reg); }
    void operator=(int) { store(reg); }
    int operator[](int offset) { return store(reg + offset); }
    void operator()() { reg = 3; }
    explicit operator bool() const { return store(reg); }
};

struct Register {
    int number;
    constexpr operator int() const { return number; }
};

struct Tag {};
inline void operator>>(Tag, int) { store(3); }

inline void members() {
    Port port{2};
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    port << 1;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    port[1];
    ++port;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    port << 1;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    port++;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    port = 1;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    if (port) TTI_SFPNOP;
}

inline void a_call_changes_the_object() {
    Port port{2};
    port();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    store(port.reg);
}

inline void a_call_changes_an_element() {
    Port ports[] = {{2}, {2}};
    ports[1]();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    store(ports[0].reg);
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    store(ports[1].reg);
}

inline void conversions() {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    store(Register{3});
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    store(Register{4});
}

inline void not_a_member(Tag tag) {
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    tag >> 1;
    TTI_SFPNOP;
}
