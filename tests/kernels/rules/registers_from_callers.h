// arch: wh bh
// A pair that is a hazard for most registers is judged with those that its callers pass.

inline void add_to_result(std::uint32_t addend)
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=safe
    TT_SFPIADD(0, addend, p_sfpu::LREG3, 4);
}

inline void store_result(std::uint32_t result)
{
    TT_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, result, 0); // expect: wh=safe bh=safe
    TT_SFPSTORE(result, 0, ADDR_MOD_3, 0);
}

inline void caller()
{
    add_to_result(p_sfpu::LREG3);
    store_result(p_sfpu::LCONST_0);
}
