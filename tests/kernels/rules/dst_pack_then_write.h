// arch: bh
// A pack reads Dst in the background, so a later write can reach its rows first. Only a clear of every row certainly does.
inline void pack_then_clear()
{
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=hazard:BH-DST-PACK
    TTI_NOP;
    TTI_ZEROACC(p_zeroacc::CLR_ALL, 0, 0, ADDR_MOD_7, 0);
}

inline void pack_then_store()
{
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=uncertain:BH-DST-PACK
    TTI_SFPSTORE(p_sfpu::LREG0, 0, ADDR_MOD_7, 0);
}

inline void pack_wait_then_clear()
{
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_MATH | p_stall::STALL_SFPU, p_stall::PACK);
    TTI_ZEROACC(p_zeroacc::CLR_ALL, 0, 0, ADDR_MOD_7, 0);
}
