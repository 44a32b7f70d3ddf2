// arch: wh bh
// One helper is called under two setups. What was learnt of it under the first must not decide the second.
constexpr std::uint32_t READ = TT_OP_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);

inline void record(std::uint32_t word)
{
    TTI_REPLAY(0, 1, 0, 1);
    TT_INSN(word);
}

inline void play() { TTI_REPLAY(0, 1, 0, 0); }
inline void unrelated() { TTI_SFPMOV(0, p_sfpu::LREG0, p_sfpu::LREG1, 0); }

inline void scale_and_play()
{
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    play();
}

inline void through_another() { scale_and_play(); }

inline void two_recordings()
{
    record(TT_OP_SFPNOP);
    scale_and_play();
    through_another();
    record(READ);
    through_another();
}

inline void a_helper_leaves_each_recording_as_it_was()
{
    record(TT_OP_SFPNOP);
    unrelated();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=safe bh=safe
    play();
    record(READ);
    unrelated();
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    play();
}

inline void scale_and_run()
{
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: wh=hazard bh=hazard
    ckernel_template::run();
}

inline void two_mops()
{
    ckernel_template(1, 1, TT_OP_SFPNOP).program();
    scale_and_run();
    ckernel_template(1, 1, READ).program();
    scale_and_run();
}

inline void set_sequence_from_a_register() { TTI_SFPCONFIG(0, 4, 0); TTI_SFPNOP; }

inline void a_helper_makes_a_known_sequence_unknown()
{
    TTI_SFPCONFIG(0xf00, 8, 1);
    TTI_SFPNOP;
    set_sequence_from_a_register();
    TTI_SFPCONFIG(0, 4, 1);
    TTI_SFPNOP;
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=safe bh=safe
    TTI_SFPNOP;
    set_sequence_from_a_register();
    TTI_SFPLOADMACRO(1, 0, ADDR_MOD_3, 0); // expect: wh=uncertain bh=uncertain
    TTI_SFPNOP;
}
