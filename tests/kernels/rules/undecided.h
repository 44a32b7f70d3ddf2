// arch: wh bh qsr
// Instructions that an architecture lacks, or takes with other operands.

inline void operand_counts()
{
    TTI_SFPMOV(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=uncertain:UNDECIDED bh=uncertain:UNDECIDED qsr=safe
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe qsr=uncertain:UNDECIDED
    TTI_SFPMOV(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=uncertain:operand-count bh=uncertain:operand-count qsr=safe
}

inline void missing_instruction()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=uncertain bh=safe qsr=uncertain
    TTI_SFPARECIP(0, p_sfpu::LREG3, p_sfpu::LREG4, 0); // expect: wh=uncertain:unknown-instruction bh=safe qsr=uncertain:unknown-instruction
}
