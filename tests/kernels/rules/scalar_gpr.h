// arch: wh bh
// Blackhole lets WRCFG overtake the scalar instruction that fills its GPR. Wormhole holds the thread.
inline void write(std::uint32_t gpr, bool wide = false)
{
    TT_WRCFG(gpr, wide, SCRATCH_SEC0_val_ADDR32);
    TTI_NOP;
    TTI_NOP;
}

inline void only_a_wait_on_thcon_helps()
{
    TTI_SETDMAREG(0, 0x40, 0, 2 * 12 + 1); // expect: bh=hazard:GPR-SCALAR
    write(12);
    TTI_ADDDMAREG(0, 13, 1, 2); // expect: bh=hazard:GPR-SCALAR
    TTI_NOP;
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK);
    write(13);
    TTI_ADDDMAREG(0, 14, 1, 2); // expect: bh=hazard:GPR-SCALAR
    TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::THCON);
    write(14);
    TTI_SETDMAREG(0, 0x40, 0, 2 * 15); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON);
    write(15);
}

inline void other_gprs()
{
    TTI_SETDMAREG(0, 0x40, 0, 2 * 13); // expect: bh=safe
    write(12);
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON);
    TTI_SETDMAREG(0, 0x40, 0, 2 * 13); // expect: bh=hazard:GPR-SCALAR
    write(12, true);
}

inline void one_unknown_gpr(std::uint32_t gpr)
{
    TT_SETDMAREG(0, 0x40, 0, 2 * gpr + 1); // expect: bh=hazard:GPR-SCALAR
    write(gpr);
}

inline void a_scalar_instruction_between()
{
    TTI_SETDMAREG(0, 0x40, 0, 2 * 12); // expect: bh=uncertain:GPR-SCALAR
    TTI_DMANOP;
    write(12);
}

inline void only_the_last_half_is_named()
{
    TTI_SETDMAREG(0, 0x40, 0, 2 * 12);
    TTI_SETDMAREG(0, 0x40, 0, 2 * 12 + 1); // expect: bh=hazard:GPR-SCALAR
    write(12);
}

inline void both_ends_must_be_in_view()
{
    TTI_SETDMAREG(0, 0x40, 0, 2 * 12); // expect: bh=safe
    defined_elsewhere();
    write(12);
    TTI_SETDMAREG(0, 0x40, 0, 2 * 12); // expect: bh=safe
}
