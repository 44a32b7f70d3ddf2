// arch: wh
// An unpacker may not use a word in the slot after REG2FLOP wrote it.
constexpr std::uint32_t BASE = THCON_SEC0_REG3_Base_address_ADDR32 - THCON_CFGREG_BASE_ADDR32;

inline void rebase()
{
    TTI_REG2FLOP(1, 0, 0, 0, BASE, 12); // expect: wh=hazard:CFG-REG2FLOP
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_REG2FLOP(1, 0, 0, 0, BASE, 12); // expect: wh=safe
    TTI_NOP;
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_REG2FLOP(1, 0, 0, 0, BASE, 12); // expect: wh=safe
    TTI_UNPACR(SrcB, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
    TTI_REG2FLOP(1, 2, 0, 0, BASE, 12); // expect: wh=safe
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void the_packer_is_exempt_and_so_is_a_return()
{
    TTI_REG2FLOP(1, 0, 0, 0, THCON_SEC0_REG1_L1_Dest_addr_ADDR32 - THCON_CFGREG_BASE_ADDR32, 12); // expect: wh=safe
    TTI_PACR(ADDR_MOD_0, 0, 0x1, 0, 0, 0, 1);
    TTI_REG2FLOP(1, 0, 0, 0, BASE, 12); // expect: wh=safe
}
