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

inline void written_to_the_registers()
{
    volatile mop_config_regs_t *config = reinterpret_cast<volatile mop_config_regs_t *>(0x80e000);
    config->BANK0_LOOP0_LEN = 1;
    config->BANK0_LOOP1_LEN = 2;
    config->BANK0_LOOP_START_INSTR0 = TT_OP_NOP;
    config->BANK0_LOOP_END_INSTR0 = TT_OP_NOP;
    config->BANK0_LOOP_END_INSTR1 = TT_OP_NOP;
    config->BANK0_LOOP_INSTR0 = TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: qsr=hazard
    config->BANK0_LOOP_INSTR1 = TT_OP_NOP;
    config->BANK0_LOOP0_LAST_INSTR = READ;
    config->BANK0_LOOP1_LAST_INSTR = READ;
    config->MOP_CONFIG = 2;
    TTI_MOP(1, 0, 0, 0);
    // The second bank is not followed.
    TTI_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: qsr=uncertain:unresolved-mop
    TTI_MOP(1, 1, 0, 0);
}

inline void stored_by_address()
{
    volatile unsigned* config = reinterpret_cast<volatile unsigned*>(0x0080e000);
    config[0] = 1;
    config[1] = 2;
    config[2] = config[3] = config[4] = config[6] = TT_OP_NOP;
    config[5] = TT_OP_SFPMULI(0x3f00, p_sfpu::LREG3, 0); // expect: qsr=hazard
    config[7] = config[8] = READ;
    TTI_MOP(1, 0, 0, 0);
}
