// arch: wh
// A RISC-V store to the configuration is ordered neither with the instruction pushed after it nor with the one before.
inline void point_and_unpack(std::uint32_t address)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    config[THCON_SEC0_REG3_Base_address_ADDR32] = address; // expect: wh=hazard:CFG-STORE-USE
    TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void point_wait_and_unpack(std::uint32_t address)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    config[THCON_SEC0_REG3_Base_address_ADDR32] = address; // expect: wh=safe
    TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::TRISC_CFG);
    TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);
}

inline void unpack_and_point(std::uint32_t next)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=hazard:CFG-STORE-EARLY
    config[THCON_SEC0_REG3_Base_address_ADDR32] = next;
}

inline void unpack_sync_and_point(std::uint32_t next)
{
    volatile std::uint32_t *config = get_cfg_pointer();
    TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); // expect: wh=safe
    tensix_sync();
    config[THCON_SEC0_REG3_Base_address_ADDR32] = next;
}
