// arch: wh
// Encoded words in tables, and sfpi statements between raw instructions.
constexpr std::uint32_t WORDS[] = {TT_OP_SFPNOP, TT_OP_SFPSTORE(0, 0, 3, 0)};

constexpr std::uint32_t store_word(std::uint32_t reg) { return TT_OP_SFPSTORE(reg, 0, 3, 0); }

inline void from_table() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    TTI_INSN(WORDS[0]);
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TTI_INSN(WORDS[1]);
}

inline void from_either(std::uint32_t i) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    TT_INSN(WORDS[i]);
}

inline void from_function() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    TT_INSN(store_word(1));
    TTI_SFPMULI(0x4000, 1, 0); // expect: wh=hazard
    TT_INSN(store_word(1));
}

inline void patched() {
    TTI_SFPMULI(0x4000, 2, 0); // expect: wh=hazard
    TT_INSN(store_word(0) | (2 << 20));
}

inline void counter_step() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=safe
    sfpi::dst_reg++;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void scalar_work(std::uint32_t n) {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    n = n * 3 + 1;
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}

inline void barrier() {
    TTI_SFPMULI(0x4000, 0, 0); // expect: wh=hazard
    asm volatile("" ::: "memory");
    TTI_SFPSTORE(0, 0, ADDR_MOD_3, 0);
}
