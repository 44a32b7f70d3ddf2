// arch: wh bh
// Wormhole's SFPCAST only makes floats, and its SFPPUSHC only pushes.
inline void to_twos_complement()
{
    TTI_SFPCAST(p_sfpu::LREG0, p_sfpu::LREG1, 3); // expect: wh=hazard:ENC-MOD bh=safe
}

inline void to_float()
{
    TTI_SFPCAST(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
}

inline void narrow_the_saved_flags()
{
    TTI_SFPPUSHC(0, 0, 0, 0); // expect: wh=safe bh=safe
    TTI_SFPSETCC(0, p_sfpu::LREG0, 0, 0);
    TTI_SFPPUSHC(0, 0, 0, 3); // expect: wh=hazard:ENC-MOD bh=safe
    TTI_SFPPOPC(0, 0, 0, 0);
}
