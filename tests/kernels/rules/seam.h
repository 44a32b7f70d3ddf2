// arch: wh bh
// Raw instructions next to code that sfpi compiles.

inline void raw_then_compiled()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=safe
    sfpi::dst_reg[0] = sfpi::vFloat(sfpi::l_reg[sfpi::LRegs::LReg3]);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    sfpi::vFloat x = sfpi::dst_reg[0];
    sfpi::dst_reg[1] = x;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=safe
    sfpi::vFloat y = sfpi::l_reg[sfpi::LRegs::LReg3];
    sfpi::dst_reg[0] = y * y;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    sfpi::vFloat z = sfpi::l_reg[sfpi::LRegs::LReg2];
    sfpi::dst_reg[0] = z;
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=uncertain:sfpi-seam bh=uncertain:sfpi-seam
    sfpi::vInt n = sfpi::l_reg[sfpi::LRegs::LReg3];
    sfpi::dst_reg[0] = n + n;
}

inline void fpu_then_compiled_load()
{
    TTI_ELWADD(0, 0, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:unresolved-resource bh=uncertain:unresolved-resource
    sfpi::vFloat x = sfpi::dst_reg[0];
    sfpi::dst_reg[1] = x;
    TTI_NOP;
}

inline void compiled_then_raw()
{
    sfpi::vFloat x = sfpi::dst_reg[0];
    sfpi::l_reg[sfpi::LRegs::LReg3] = x * x; // expect: bh=hazard
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    sfpi::l_reg[sfpi::LRegs::LReg3] = x * x;
    TTI_SFPNOP;
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    sfpi::l_reg[sfpi::LRegs::LReg3] = x * x;
    TTI_SFPSTORE(p_sfpu::LREG3, 0, ADDR_MOD_3, 0);
}
