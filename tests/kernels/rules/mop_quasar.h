// arch: qsr
// Quasar keeps two MOP configurations.
constexpr std::uint32_t READ = TT_OP_SFPIADD(0, p_sfpu::LREG4, p_sfpu::LREG3, 4);

inline void first_bank()
{
    ckernel_template once(1, 1, READ);
    once.program_bank0_sw_cntl(instrn_buffer);
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: qsr=hazard
    ckernel_template::run_bank0_sw_cntl(instrn_buffer);
}

inline void padded()
{
    ckernel_template once(1, 1, TT_OP_NOP, READ);
    once.program(instrn_buffer);
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: qsr=safe
    ckernel_template::run(instrn_buffer);
}
