// arch: bh
// Configuration writes that Wormhole lacks.
constexpr std::uint32_t BASE = THCON_SEC0_REG3_Base_address_ADDR32;

inline void shift_and_mask()
{
    TTI_CFGSHIFTMASK(1, 3, 31, 0, 0, BASE); // expect: bh=hazard:CFG-SHIFTMASK
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_CFGSHIFTMASK(1, 3, 31, 0, 0, BASE); // expect: bh=safe
    TTI_NOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_CFGSHIFTMASK(1, 3, 31, 0, 0, BASE); // expect: bh=safe
    TTI_WRCFG(4, 0, SCRATCH_SEC0_val_ADDR32);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void stream()
{
    TTI_STREAMWRCFG(0, 0, BASE); // expect: bh=hazard:CFG-STREAM
    TTI_NOP;
    TTI_NOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_STREAMWRCFG(0, 0, BASE); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::CFGEXU);
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}
