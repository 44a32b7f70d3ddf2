// arch: wh bh qsr
// compiler: invented
// SFPABS has a dynamic delay, SFPLZ a static one, and the scoreboards miss the reads of SFPCAST.

inline void dynamic_delay()
{
#ifdef ARCH_QUASAR
    TTI_SFPABS(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: qsr=hazard:GCC-DYNAMIC
    TTI_SFPCAST(p_sfpu::LREG1, p_sfpu::LREG2, 0);
    TTI_SFPABS(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: qsr=safe
    TTI_SFPMOV(p_sfpu::LREG1, p_sfpu::LREG2, 0);
#else
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=hazard:GCC-DYNAMIC bh=hazard:GCC-DYNAMIC
    TTI_SFPCAST(p_sfpu::LREG1, p_sfpu::LREG2, 0);
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=hazard:GCC-DYNAMIC bh=safe
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_3, 0);
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
    TTI_SFPCAST(p_sfpu::LREG0, p_sfpu::LREG2, 0);
    TTI_SFPABS(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
    TTI_NOP;
    TTI_SFPCAST(p_sfpu::LREG1, p_sfpu::LREG2, 0);
#endif
}

inline void static_delay()
{
#ifdef ARCH_QUASAR
    TTI_SFPLZ(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: qsr=hazard:GCC-STATIC
    TTI_SFPCAST(p_sfpu::LREG3, p_sfpu::LREG2, 0);
    TTI_SFPLZ(p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: qsr=safe
    TTI_SFPNOP(0, 0, 0);
#else
    TTI_SFPLZ(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=hazard:GCC-STATIC bh=hazard:GCC-STATIC
    TTI_SFPCAST(p_sfpu::LREG3, p_sfpu::LREG2, 0);
    TTI_SFPLZ(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
#endif
}

inline void new_errata_consumer()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, p_sfpu::LREG1, 0); // expect: wh=hazard:WH-MAD bh=hazard:GCC-DYNAMIC qsr=hazard:QSR-MAD
    TTI_SFPCAST(p_sfpu::LREG1, p_sfpu::LREG2, 0);
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, p_sfpu::LREG1, 0); // expect: wh=safe bh=safe qsr=safe
    TTI_SFPCAST(p_sfpu::LREG0, p_sfpu::LREG2, 0);
}

inline void the_pages_outlive_a_dropped_rule()
{
    TTI_SFPMAD(p_sfpu::LREG0, p_sfpu::LREG0, p_sfpu::LCONST_0, p_sfpu::LREG1, 0); // expect: wh=hazard:WH-MAD bh=hazard:BH-MAD-IADD qsr=safe
    TTI_SFPIADD(0, p_sfpu::LREG2, p_sfpu::LREG1, 4);
}
