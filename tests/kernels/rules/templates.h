// arch: wh bh
// SFPCONFIG's followers, and instructions that are captured as macro templates.

inline void captured_swap()
{
    TTI_SFPSWAP(0, p_sfpu::LREG0, 12, 1); // expect: wh=hazard:WH-SWAP-TEMPLATE bh=safe
    TTI_SFPIADD(1, p_sfpu::LREG0, p_sfpu::LREG0, 5);
    TTI_SFPSWAP(0, p_sfpu::LREG0, 12, 1); // expect: wh=hazard:WH-SWAP-TEMPLATE bh=safe
    TTI_NOP;
    TTI_SFPIADD(1, p_sfpu::LREG0, p_sfpu::LREG0, 5);
    TTI_SFPSWAP(0, p_sfpu::LREG0, 12, 1); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPIADD(1, p_sfpu::LREG0, p_sfpu::LREG0, 5);
    TTI_SFPSWAP(0, p_sfpu::LREG0, 12, 1); // expect: wh=safe bh=safe
    TTI_SFPLOADI(p_sfpu::LREG0, 0, 0);
    TTI_SFPSWAP(0, p_sfpu::LREG0, 12, 1); // expect: wh=safe bh=safe
    TTI_SFPABS(0, p_sfpu::LREG0, 13, 0);
}

inline void capture_reads_and_writes_nothing()
{
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    TTI_SFPIADD(0, p_sfpu::LREG3, 12, 4);
    TTI_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);
    TTI_SFPSHFT2(0, p_sfpu::LREG4, 13, 3); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
}

inline void template_then_capture()
{
    TTI_SFPCONFIG(0, 0, 0); // expect: wh=hazard:SFPCFG-TEMPLATE-CAPTURE bh=hazard:SFPCFG-TEMPLATE-CAPTURE
    TTI_SFPABS(0, p_sfpu::LREG0, 13, 0);
    TTI_SFPCONFIG(0, 3, 0); // expect: wh=hazard:SFPCFG-TEMPLATE-CAPTURE bh=hazard:SFPCFG-TEMPLATE-CAPTURE
    TTI_SFPSTORE(14, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 0, 0); // expect: wh=uncertain:undocumented bh=uncertain:undocumented
    TTI_NOP;
    TTI_SFPABS(0, p_sfpu::LREG0, 13, 0);
    TTI_SFPCONFIG(0, 0, 0); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
    TTI_SFPABS(0, p_sfpu::LREG0, 13, 0);
    TTI_SFPCONFIG(0, 4, 0); // expect: wh=safe bh=safe
    TTI_SFPABS(0, p_sfpu::LREG0, 13, 0);
    TTI_SFPCONFIG(0, 12, 0); // expect: wh=safe bh=safe
    TTI_SFPMOV(0, 12, p_sfpu::LREG1, 0);
}

inline void sequence_then_macro()
{
    TTI_SFPCONFIG(0, 4, 1); // expect: wh=hazard:SFPCFG-SEQ bh=hazard:SFPCFG-SEQ
    TTI_SFPLOADMACRO(0, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 4, 1); // expect: wh=uncertain:undocumented bh=uncertain:undocumented
    TTI_NOP;
    TTI_SFPLOADMACRO(0, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 4, 1); // expect: wh=safe bh=safe
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::WAIT_SFPU);
    TTI_SFPLOADMACRO(0, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 4, 1); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(0, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 12, 0); // expect: wh=safe bh=safe
    TTI_SFPLOADMACRO(0, 0, ADDR_MOD_3, 0);
}

inline void capture_switched()
{
    TTI_SFPCONFIG(2, 15, 1); // expect: wh=hazard:SFPCFG-BACKDOOR bh=hazard:SFPCFG-BACKDOOR
    TTI_SFPSTORE(12, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(6, 15, 1); // expect: wh=safe bh=safe
    TTI_SFPSTORE(12, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0, 15, 1); // expect: wh=hazard:SFPCFG-BACKDOOR bh=hazard:SFPCFG-BACKDOOR
    TTI_SFPABS(0, p_sfpu::LREG0, 12, 0);
    TTI_SFPCONFIG(2, 15, 1); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    TTI_SFPSTORE(12, 0, ADDR_MOD_3, 0);
}

inline void capture_switched_bit_by_bit()
{
    TTI_SFPCONFIG(0x100, 15, 3); // expect: wh=safe bh=safe
    TTI_SFPABS(0, p_sfpu::LREG0, 12, 0);
    TTI_SFPCONFIG(2, 15, 3); // expect: wh=hazard:SFPCFG-BACKDOOR bh=hazard:SFPCFG-BACKDOOR
    TTI_SFPSTORE(12, 0, ADDR_MOD_3, 0);
    TTI_SFPCONFIG(0xfffd, 15, 5); // expect: wh=hazard:SFPCFG-BACKDOOR bh=hazard:SFPCFG-BACKDOOR
    TTI_SFPABS(0, p_sfpu::LREG0, 12, 0);
    TTI_SFPCONFIG(2, 15, 7); // expect: wh=hazard:SFPCFG-BACKDOOR bh=hazard:SFPCFG-BACKDOOR
    TTI_SFPSTORE(12, 0, ADDR_MOD_3, 0);
}

inline void capture_switched_through_a_register()
{
    TTI_SFPLOADI(p_sfpu::LREG0, 2, 2);
    TTI_SFPCONFIG(0, 15, 0); // expect: wh=hazard:SFPCFG-BACKDOOR bh=hazard:SFPCFG-BACKDOOR
    TTI_SFPSTORE(12, 0, ADDR_MOD_3, 0);
}

inline void switch_capture_off()
{
    TTI_SFPCONFIG(2, 15, 1);
    TTI_SFPNOP;
}

inline void runs_with_capture_off()
{
    switch_capture_off();
    TTI_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    TTI_SFPSWAP(0, p_sfpu::LREG3, 12, 1);
    TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0);
}
