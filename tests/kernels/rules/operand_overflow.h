// arch: wh bh
// Operands are shifted and added without a mask, so one that does not fit changes its neighbour or the opcode.
inline void negative_immediate()
{
    TTI_SFPSHFT(-23, 0, p_sfpu::LREG1, 1); // expect: wh=hazard:ENC-FIELD bh=hazard:ENC-FIELD
}

inline void masked_immediate()
{
    TTI_SFPSHFT(-23 & 0xfff, 0, p_sfpu::LREG1, 1); // expect: wh=safe bh=safe
}

inline void address_mode_of_three_bits()
{
    TTI_SFPLOAD(p_sfpu::LREG0, 0, 7, 0); // expect: wh=hazard:ENC-FIELD bh=safe
}

// The upper two bits of a half-word are meant to land in SETDMAREG's first field.
inline void half_word_payload()
{
    TTI_SETDMAREG(0, 0xffff, 0, 2 * 12); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON);
}
