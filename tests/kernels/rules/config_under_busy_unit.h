// arch: wh bh
// Configuration is rewritten while this thread's last pack or store may still be running. The output address is exempt.
inline void set_accumulate()
{
    TTI_WRCFG(12, p_cfg::WRCFG_32b, THCON_SEC0_REG1_Pack_L1_Acc_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void switch_at_once()
{
#ifdef ARCH_BLACKHOLE
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=hazard:CFG-BUSY
#else
    TTI_PACR(ADDR_MOD_0, 0, 0x1, 0, 0, 0, 1); // expect: wh=hazard:CFG-BUSY
#endif
    set_accumulate();
}

inline void switch_when_idle()
{
#ifdef ARCH_BLACKHOLE
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
#else
    TTI_PACR(ADDR_MOD_0, 0, 0x1, 0, 0, 0, 1); // expect: wh=safe
#endif
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK);
    set_accumulate();
}

inline void next_address_at_once()
{
#ifdef ARCH_BLACKHOLE
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
#else
    TTI_PACR(ADDR_MOD_0, 0, 0x1, 0, 0, 0, 1); // expect: wh=safe
#endif
    TTI_WRCFG(12, p_cfg::WRCFG_32b, THCON_SEC0_REG1_L1_Dest_addr_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void widen_under_a_store()
{
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:CFG-BUSY bh=uncertain:CFG-BUSY
    TTI_RMWCIB3(0x40, 0x40, ALU_ACC_CTRL_SFPU_Fp32_enabled_ADDR32);
}

inline void widen_after_the_store()
{
    TTI_SFPSTORE(p_sfpu::LREG1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::WAIT_SFPU);
    TTI_RMWCIB3(0x40, 0x40, ALU_ACC_CTRL_SFPU_Fp32_enabled_ADDR32);
}
