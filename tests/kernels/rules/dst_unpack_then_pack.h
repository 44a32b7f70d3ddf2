// arch: bh
// An unpack into Dst writes long after it is issued, so a pack behind it may read old rows. Their rows are set by counters.
template <bool TO_DST>
inline void route_unpacker()
{
    TTI_RMWCIB1(0x08, TO_DST ? 0x08 : 0, THCON_SEC0_REG2_Unpack_If_Sel_ADDR32);
}

inline void pass_through_tight()
{
    route_unpacker<true>();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=uncertain:BH-DST-UNPACK
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1);
}

inline void pass_through_waited()
{
    route_unpacker<true>();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
    TTI_STALLWAIT(p_stall::STALL_PACK, p_stall::UNPACK0);
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1);
}

inline void unpack_goes_to_srca()
{
    route_unpacker<false>();
    TTI_UNPACR(SrcA, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1); // expect: bh=safe
    TTI_PACR(0, 0, 0, ADDR_MOD_0, 0, 0, 0, 0, 0, 0, 0, 1);
}
