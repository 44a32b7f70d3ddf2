// arch: wh
// Which fields and waits count for a unit that is still busy, and an entry point that may be called while it is.
inline void reconfigure(std::uint32_t on)
{
    cfg_reg_rmw_tensix<THCON_SEC0_REG1_Pack_L1_Acc_RMW>(on); // expect: wh=uncertain:CFG-BUSY
    cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG0_SrcA_RMW>(on); // expect: wh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK);
    cfg_reg_rmw_tensix<THCON_SEC0_REG8_Pack_L1_Acc_RMW>(on); // expect: wh=safe
    cfg_reg_rmw_tensix<ALU_ACC_CTRL_SFPU_Fp32_enabled_RMW>(on); // expect: wh=uncertain:unknown-caller
}

inline void configure_and_pack(std::uint32_t on)
{
    cfg_reg_rmw_tensix<THCON_SEC0_REG1_Pack_L1_Acc_RMW>(on); // expect: wh=safe
    TTI_PACR(ADDR_MOD_0, 0, 0x3, 0, 0, 0, 1); // expect: wh=hazard:CFG-BUSY
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK0);
    cfg_reg_rmw_tensix<THCON_SEC0_REG1_Pack_L1_Acc_RMW>(0);
    TTI_PACR(ADDR_MOD_0, 0, 0x1, 0, 0, 0, 1); // expect: wh=safe
    TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK0);
    cfg_reg_rmw_tensix<THCON_SEC0_REG1_Pack_L1_Acc_RMW>(0);
}

inline void unpacker()
{
    TTI_UNPACR(SrcB, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=uncertain:CFG-BUSY
    cfg_reg_rmw_tensix<THCON_SEC1_REG2_Haloize_mode_RMW>(1);
    TTI_UNPACR(SrcB, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=safe
    cfg_reg_rmw_tensix<THCON_SEC0_REG2_Haloize_mode_RMW>(1);
    cfg_reg_rmw_tensix<THCON_SEC1_REG2_Unpack_if_sel_cntx1_RMW>(1);
    cfg_reg_rmw_tensix<THCON_SEC1_REG7_Offset_address_RMW>(1);
}

inline void cleared_rows()
{
    TTI_ZEROACC(p_zeroacc::CLR_ALL, ADDR_MOD_3, 0); // expect: wh=hazard:BH-DST-UNDEF
    TTI_SFPLOAD(0, 3, ADDR_MOD_3, 0);
    TTI_ZEROACC(p_zeroacc::CLR_ALL, ADDR_MOD_3, 0); // expect: wh=safe
    TTI_SEMWAIT(p_stall::STALL_SFPU, 0x2, p_stall::STALL_ON_ZERO);
    TTI_SFPLOAD(0, 3, ADDR_MOD_3, 0);
}

inline void stores(volatile std::uint32_t *given, std::uint32_t address)
{
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=safe
    while (semaphore_read(5) > 0) {}
    given[THCON_SEC0_REG3_Base_address_ADDR32] = address; // expect: wh=hazard:CFG-STORE-USE
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    tensix_sync();
    given[THCON_SEC0_REG3_Base_address_ADDR32] = address; // expect: wh=hazard:CFG-STORE-USE
    (void)given[THCON_SEC0_REG3_Base_address_ADDR32];
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    tensix_sync();
    given[THCON_SEC0_REG3_Base_address_ADDR32] = address; // expect: wh=safe
    while (given[THCON_SEC0_REG3_Base_address_ADDR32] != address) {}
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void only_recorded(int length)
{
    load_replay_buf(0, length, [] { TTI_PACR(ADDR_MOD_0, 0, 0x1, 0, 0, 0, 1); }); // expect: wh=safe
    cfg_reg_rmw_tensix<THCON_SEC0_REG1_Pack_L1_Acc_RMW>(0);
}

// As in tt-llk's own repository, where DataFormat is out of sight. The GPR's value looks like a MOP word.
using DataFormatType = std::underlying_type_t<DataFormat>;
extern volatile std::uint32_t *regfile;

inline void reconfigure_for(std::uint32_t format)
{
    regfile[4] = 256 | (256 << 16);
    bool wide = format == static_cast<DataFormatType>(DataFormat::Int32);
    wide |= format == static_cast<std::underlying_type_t<DataFormat>>(DataFormat::Float32);
    cfg_reg_rmw_tensix<PCK_DEST_RD_CTRL_Read_32b_data_RMW>(wide); // expect: wh=uncertain:CFG-BUSY
}
