// arch: wh bh
// What SFPLOADMACRO schedules. A sequence has a byte for each of Simple, MAD, Round and Store.
constexpr std::uint32_t IDLE = 2, STORE = 3, TEMPLATE0 = 4, TEMPLATE1 = 5, STAGED = 0x40, AS_VB = 0x80;
constexpr std::uint32_t CYCLES = 0, INSTRUCTIONS = 0xf00;
constexpr std::uint32_t after(std::uint32_t delay) { return delay << 3; }

inline void configure(std::uint32_t simple, std::uint32_t mad, std::uint32_t round, std::uint32_t store, std::uint32_t misc = INSTRUCTIONS)
{
    TT_SFPLOADI(p_sfpu::LREG0, 10, simple + (mad << 8));
    TT_SFPLOADI(p_sfpu::LREG0, 8, round + (store << 8));
    TTI_SFPCONFIG(0, 4, 0);
    TT_SFPCONFIG(misc, 8, 1);
    TTI_SFPNOP;
}

inline void drain()
{
    for (int slot = 0; slot < 9; slot++) { TTI_SFPNOP; }
}

inline void collisions()
{
    TTI_SFPMAD(p_sfpu::LREG4, 0, p_sfpu::LREG5, 12, 0);
    configure(0, AS_VB + TEMPLATE0, 0, after(2) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-COLLIDE bh=hazard:LM-COLLIDE
    TTI_SFPMUL(p_sfpu::LREG4, p_sfpu::LREG5, p_sfpu::LCONST_0, p_sfpu::LREG6, 0);
    drain();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-COLLIDE bh=hazard:LM-COLLIDE
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG6, 0, ADDR_MOD_3, 2);
    drain();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG4, p_sfpu::LREG6, 0);
    TTI_SFPLOADI(p_sfpu::LREG6, 0, 0);
    TTI_SFPLOAD(p_sfpu::LREG6, 0, ADDR_MOD_3, 2);
    drain();
}

inline void scheduled_nop_takes_the_sub_unit()
{
    configure(IDLE, 0, 0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-COLLIDE bh=hazard:LM-COLLIDE
    TTI_SFPMOV(0, p_sfpu::LREG4, p_sfpu::LREG6, 0);
}

inline void stale_results()
{
    TTI_SFPMAD(p_sfpu::LREG4, 0, p_sfpu::LREG5, 12, 0);
    configure(0, AS_VB + TEMPLATE0, 0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-MAD bh=hazard:LM-MAD
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG1, p_sfpu::LREG6, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 1); // expect: wh=hazard:LM-MAD bh=hazard:LM-MAD
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 1); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG1, p_sfpu::LREG6, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG1, p_sfpu::LREG6, 0);
}

inline void issued_producer_and_scheduled_reader()
{
    configure(0, 0, 0, after(1) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPMULI(0x3f00, p_sfpu::LREG1, 0); // expect: wh=hazard:LM-MAD bh=hazard:LM-MAD
    drain();
}

inline void staged_results()
{
    TTI_SFPMAD(p_sfpu::LREG4, 0, p_sfpu::LREG5, 12, 0);
    configure(0, STAGED + AS_VB + TEMPLATE0, 0, STAGED + after(1) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-MAD bh=hazard:LM-MAD
    drain();
    configure(0, STAGED + AS_VB + TEMPLATE0, 0, after(1) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    drain();
}

inline void pipelined_loop(int rows)
{
    TTI_SFPMAD(p_sfpu::LREG4, 0, p_sfpu::LREG5, 12, 0);
    configure(0, STAGED + AS_VB + TEMPLATE0, 0, STAGED + after(2) + STORE);
    for (int row = 0; row < rows; row++) {
        TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:LM-BUBBLE bh=uncertain:LM-BUBBLE
    }
    drain();
}

inline void pipelined_across_macros()
{
    TTI_SFPMAD(p_sfpu::LREG4, 0, p_sfpu::LREG5, 12, 0);
    TTI_SFPABS(0, 0, 13, 0);
    configure(0, 0, 0, STAGED + after(4) + STORE);
    TTI_SFPCONFIG(STAGED + TEMPLATE1, 5, 1);
    TTI_SFPCONFIG((STAGED + AS_VB + TEMPLATE0) << 8, 6, 1);
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0);
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(8 + 3, 0, ADDR_MOD_3, 4); // expect: wh=hazard:LM-MAD bh=hazard:LM-MAD
    drain();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0);
    TTI_SFPLOADMACRO(4 + 2, 0, ADDR_MOD_3, 2);
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(8 + 3, 0, ADDR_MOD_3, 4); // expect: wh=uncertain:LM-BUBBLE bh=uncertain:LM-BUBBLE
    drain();
}

inline void overwritten()
{
    TTI_SFPABS(0, 0, 12, 0);
    configure(after(2) + TEMPLATE0, 0, 0, 0);
    TTI_SFPCONFIG(after(1), 5, 1);
    TTI_SFPCONFIG(0, 6, 1);
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-OVERWRITE bh=hazard:LM-OVERWRITE
    TTI_SFPLOADMACRO(4 + 2, 0, ADDR_MOD_3, 2);
    drain();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(8 + 2, 0, ADDR_MOD_3, 2);
    drain();
}

inline void simple_and_round()
{
    TTI_SFPABS(0, 0, 12, 0);
    TTI_SFP_STOCH_RND(0, 0, 0, 0, 13, 0);
    configure(TEMPLATE0, 0, TEMPLATE1, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-SIMPLE-ROUND bh=hazard:LM-SIMPLE-ROUND
    drain();
    configure(STAGED + TEMPLATE0, 0, STAGED + TEMPLATE1, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-SIMPLE-ROUND bh=hazard:LM-SIMPLE-ROUND
    drain();
    configure(TEMPLATE0, 0, 0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-SIMPLE-ROUND bh=hazard:LM-SIMPLE-ROUND
    TTI_SFP_STOCH_RND(0, 0, 0, p_sfpu::LREG4, p_sfpu::LREG5, 0);
    configure(TEMPLATE0, 0, STAGED + TEMPLATE1, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    drain();
}

inline void swap()
{
    TTI_SFPSWAP(0, p_sfpu::LREG4, 12, 1);
    TTI_SFPNOP;
    configure(AS_VB + TEMPLATE0, 0, 0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-SWAP bh=hazard:LM-SWAP
    TTI_SFPMUL(p_sfpu::LREG5, p_sfpu::LREG5, p_sfpu::LCONST_0, p_sfpu::LREG6, 0);
    drain();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-SWAP bh=hazard:LM-SWAP
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPMUL(p_sfpu::LREG5, p_sfpu::LREG5, p_sfpu::LCONST_0, p_sfpu::LREG6, 0);
    drain();
}

inline void shuffle()
{
    TTI_SFPSHFT2(0, 0, 12, 3);
    configure(0, 0, TEMPLATE0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-SHUFFLE bh=hazard:LM-SHUFFLE
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=hazard:LM-SHUFFLE
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG5, 0, ADDR_MOD_3, 2);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG1, p_sfpu::LREG6, 0);
}

inline void never_drained()
{
    configure(0, 0, 0, after(2) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-DRAIN bh=hazard:LM-DRAIN
    TTI_NOP;
    TTI_NOP;
    TTI_NOP;
    TTI_STALLWAIT(p_stall::STALL_SYNC, p_stall::WAIT_SFPU);
    TTI_SEMPOST(2);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-DRAIN bh=hazard:LM-DRAIN
    TTI_SFPNOP;
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::WAIT_SFPU);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_SYNC, p_stall::WAIT_SFPU);
    drain();
    TTI_SEMPOST(2);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_STALLWAIT(p_stall::STALL_SYNC, p_stall::WAIT_SFPU);
}

inline void cycles_run_out_during_a_wait()
{
    configure(0, 0, 0, after(3) + STORE, CYCLES);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::WAIT_SFPU);
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPSTORE(p_sfpu::LREG5, 0, ADDR_MOD_3, 2);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::WAIT_SFPU);
}

inline void plain_nop_advances_cycles_only()
{
    TTI_SFPABS(0, 0, 12, 0);
    configure(after(1) + TEMPLATE0, 0, 0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-COLLIDE bh=hazard:LM-COLLIDE
    TTI_NOP;
    TTI_NOP;
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    configure(after(1) + TEMPLATE0, 0, 0, 0, CYCLES);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_NOP;
    TTI_NOP;
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
}

inline void bubbles()
{
    TTI_SFPABS(0, 0, 12, 0);
    configure(after(1) + TEMPLATE0, 0, 0, 0, CYCLES);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:macro-bubble bh=uncertain:macro-bubble
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    drain();
    lltt::record(0, 3);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPNOP;
    lltt::replay(0, 3);
    drain();
    configure(after(1) + TEMPLATE0, 0, 0, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    drain();
}

inline void template_written_as_a_word()
{
    constexpr std::uint32_t word = TT_OP_SFPABS(0, 0, 0, 0);
    configure(after(1) + TEMPLATE0, 0, 0, 0);
    TTI_SFPLOADI(p_sfpu::LREG0, 10, word & 0xffff);
    TTI_SFPLOADI(p_sfpu::LREG0, 8, word >> 16);
    TTI_SFPCONFIG(0, 0, 0);
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=hazard:LM-COLLIDE bh=hazard:LM-COLLIDE
    TTI_SFPNOP;
    TTI_SFPMOV(0, p_sfpu::LREG5, p_sfpu::LREG6, 0);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 1, 0); // expect: wh=safe bh=safe
    drain();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 0, 0); // expect: wh=hazard:SFPCFG-TEMPLATE-USE bh=hazard:SFPCFG-TEMPLATE-USE
    drain();
}

inline void work_is_left_at_the_end()
{
    configure(0, 0, 0, after(2) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain:LM-SCHEDULE bh=uncertain:LM-SCHEDULE
    TTI_SFPNOP;
}

inline void work_is_done_at_the_end()
{
    configure(0, 0, 0, after(2) + STORE);
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPNOP;
    TTI_SFPNOP;
}
