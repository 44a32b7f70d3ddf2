// arch: wh
// Two names for one variable, and one name for two.
struct Base {};
struct Options : Base { bool pad; };

int* stored_pointer;

inline void write_through_memory() { *stored_pointer = 3; }

inline void write_then_read(const int& read, int& written) {
    written = 3;
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    TT_SFPSTORE(read, 0, ADDR_MOD_3, 0);
}

inline void passed_twice() {
    int reg = 1;
    write_then_read(reg, reg);
}

inline void address_in_memory() {
    int reg = 1;
    stored_pointer = &reg;
    write_through_memory();
    TTI_SFPMULI(0x4000, 3, 0); // expect: wh=uncertain:unresolved-operand
    TT_SFPSTORE(reg, 0, ADDR_MOD_3, 0);
}

inline void fields_of_derived_objects(Options one, Options other) {
    if (one.pad) TTI_SFPMULI(0x4000, 3, 0); // expect: wh=safe
    if (one.pad) TTI_SFPNOP;
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
    if (one.pad) TTI_SFPMULI(0x4000, 3, 0); // expect: wh=hazard
    if (other.pad) TTI_SFPNOP;
    TTI_SFPSTORE(3, 0, ADDR_MOD_3, 0);
}
