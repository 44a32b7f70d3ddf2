// arch: wh bh
// MOP templates, expanded as the hardware does.
constexpr std::uint32_t READ = TT_OP_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);

inline void single_pass()
{
    ckernel_template once(1, 1, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=safe bh=safe
    once.program();
    once.run();
    TTI_SFPNOP;
}

inline void into_the_code_after_it()
{
    ckernel_template once(1, 1, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=hazard bh=hazard
    once.program();
    once.run();
    TTI_INSN(READ);
}

inline void from_the_code_before_it()
{
    ckernel_template once(1, 1, READ);
    once.set_start_op(TT_OP_NOP);
    once.program();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    once.run();
    once.set_start_op(TT_OP_DMANOP);
    once.program();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    once.run();
}

inline void plain_nop_as_the_loop_instruction_is_issued()
{
    ckernel_template once(1, 1, TT_OP_NOP, READ);
    once.program();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    once.run();
}

inline void no_rounds()
{
    ckernel_template never(0, 4, TT_OP_SFPNOP);
    never.program();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    never.run();
    TTI_INSN(READ);
}

inline void plain_first_end_drops_the_second()
{
    ckernel_template rounds(2, 1, READ, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=hazard bh=hazard
    rounds.set_end_ops(TT_OP_NOP, TT_OP_SFPNOP);
    rounds.program_and_run();
    TTI_SFPNOP;
}

inline void last_instruction_is_replaced()
{
    ckernel_template rounds(2, 1, READ, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=safe bh=safe
    rounds.set_last_inner_loop_instr(TT_OP_NOP);
    rounds.program_and_run();
    TTI_SFPNOP;
}

inline void last_of_the_last_round()
{
    ckernel_template rounds(3, 2, READ);
    rounds.set_last_outer_loop_instr(TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=safe bh=safe
    rounds.program_and_run();
    TTI_SFPNOP;
    rounds.set_last_inner_loop_instr(TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=hazard bh=hazard
    rounds.program_and_run();
    TTI_SFPNOP;
}

inline void unknown_counts(std::uint32_t outer, std::uint32_t inner)
{
    ckernel_template rounds(outer, inner, READ, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=hazard bh=hazard
    rounds.program_and_run();
    TTI_SFPNOP;
}

inline void count_above_seven_bits()
{
    ckernel_template rounds(1, 128, TT_OP_SFPNOP);
    rounds.program();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard bh=safe
    rounds.run();
    TTI_INSN(READ);
}

inline void word_overrides_the_counts()
{
    ckernel_template rounds(1, 1, READ, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=safe bh=hazard
    rounds.program();
    TTI_MOP(1, 0, 2);
    TTI_SFPNOP;
}

inline void masked_rounds()
{
    ckernel_unpack_template rounds(false, false, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=hazard bh=hazard
    rounds.program();
    TTI_MOP(0, 1, 0b10);
    TTI_SFPNOP;
}

inline void masked_rounds_in_the_other_order()
{
    ckernel_unpack_template rounds(false, false, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=safe bh=safe
    rounds.program();
    TTI_MOP(0, 1, 0b01);
    TTI_SFPNOP;
}

inline void masked_rounds_with_a_second_instruction()
{
    ckernel_unpack_template rounds(true, false, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0), 0, 0, 0, READ, TT_OP_NOP, TT_OP_NOP); // expect: wh=safe bh=safe
    rounds.program();
    TTI_MOP(0, 1, 0b10);
}

inline void upper_half_of_the_mask()
{
    ckernel_unpack_template clear(false, false, TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=safe bh=safe
    clear.program();
    clear.run(20);
    TTI_SFPNOP;
    ckernel_unpack_template set(false, false, TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=hazard bh=hazard
    set.program();
    TTI_MOP_CFG(4);
    TTI_MOP(0, 19, 0);
    TTI_SFPNOP;
}

inline void one_of_two_masks(bool skips)
{
    ckernel_unpack_template rounds(false, false, TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=safe bh=safe
    rounds.program();
    TT_MOP(0, 3, skips ? 0xf : 0);
    TTI_SFPNOP;
}

inline void unknown_number_of_masked_rounds(std::uint32_t count)
{
    ckernel_unpack_template first(false, false, TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=safe bh=safe
    first.program();
    first.run(count, 0b011);
    TTI_SFPNOP;
    ckernel_unpack_template later(false, false, TT_OP_SFPMUL(p_sfpu::LREG0, p_sfpu::LREG1, p_sfpu::LCONST_0, p_sfpu::LREG3, 0), 0, 0, 0, READ, 0, 0); // expect: wh=hazard bh=hazard
    later.program();
    later.run(count, 0b101);
    TTI_SFPNOP;
}

inline void fpu_words_then_a_load()
{
    ckernel_template rows(1, 2, TT_OP_ELWADD(0, 0, 0, ADDR_MOD_3, 0)); // expect: wh=hazard bh=hazard
    rows.program_and_run();
    TTI_SFPLOAD(p_sfpu::LREG0, 0, ADDR_MOD_3, 0);
    TTI_NOP;
    TTI_NOP;
}

inline void older_interface()
{
    ckernel_template once(1, 1, TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0)); // expect: wh=hazard bh=hazard
    once.program(instrn_buffer);
    ckernel_template::run(instrn_buffer);
    TTI_INSN(READ);
}
