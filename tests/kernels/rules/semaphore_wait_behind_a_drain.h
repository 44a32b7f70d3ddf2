// arch: wh bh
// On Blackhole a SEMWAIT queues behind any wait. On Wormhole it replaces one that does not block the Sync Unit.
inline void drain_blocks_the_unpackers()
{
    TTI_LOADREG(5, 0x100); // expect: wh=hazard:GPR-LOAD bh=safe
    TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::THCON);
    TTI_SEMWAIT(p_stall::STALL_UNPACK, 0x2, p_stall::STALL_ON_ZERO);
    TTI_WRCFG(5, p_cfg::WRCFG_32b, THCON_SEC0_REG3_Base_address_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void drain_blocks_the_reader()
{
    TTI_LOADREG(5, 0x100); // expect: wh=hazard:GPR-LOAD bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON);
    TTI_SEMWAIT(p_stall::STALL_UNPACK, 0x2, p_stall::STALL_ON_ZERO);
    TTI_WRCFG(5, p_cfg::WRCFG_32b, THCON_SEC0_REG3_Base_address_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void drain_blocks_the_semaphore_wait()
{
    TTI_LOADREG(5, 0x100); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG | p_stall::STALL_SYNC, p_stall::THCON);
    TTI_SEMWAIT(p_stall::STALL_UNPACK, 0x2, p_stall::STALL_ON_ZERO);
    TTI_WRCFG(5, p_cfg::WRCFG_32b, THCON_SEC0_REG3_Base_address_ADDR32);
    TTI_NOP;
    TTI_NOP;
}
