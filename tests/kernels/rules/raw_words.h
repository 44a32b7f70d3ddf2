// arch: wh bh
// Words that are written as numbers, kept in tables or stored to the instruction buffer.

inline void numbers()
{
    TTI_INSN(0x86001930); // expect: wh=hazard bh=hazard
    TTI_INSN(0x79000434);
    TT_INSN(0x86001930); // expect: wh=safe bh=safe
    TT_INSN(0x8f000000);
    TT_INSN(0x79000434);
}

inline void stored_to_the_buffer()
{
    ckernel::instrn_buffer[0] = TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    instrn_buffer[0] = TT_OP_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
}

inline void field_added_to_a_word()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TT_INSN(TT_OP_SFPIADD(0, p_sfpu::LREG4, 0, 4) + (3 << 4));
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TT_INSN(TT_OP_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4) + (1 << 4) + (1 << 8));
}

inline void oversized_operand_spills()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG2, 16 + 4); // expect: wh=hazard:ENC-FIELD bh=hazard:ENC-FIELD
}

inline void table()
{
    static constexpr std::uint32_t words[] = {TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0), TT_OP_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4)}; // expect: wh=hazard bh=hazard
    for (std::uint32_t word : words) { TT_INSN(word); }
}

inline void word_from_outside(std::uint32_t word)
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=uncertain:unresolved-word bh=uncertain:unresolved-word
    TT_INSN(word); // expect: wh=uncertain:unresolved-word bh=uncertain:unresolved-word
}
