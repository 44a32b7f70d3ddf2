inline void beside()
{
    TTI_SFPMAD(0, 1, 2, 3, 0); // hazard-audit: ignore[WH-MAD, wh] the old value is wanted
    TTI_SFPSTORE(3, 0, 3, 0);
}

inline void above()
{
    TTI_SFPMAD(0, 1, 2, 4, 0);
    /* hazard-audit/1: ignore[wh-mad, WH] a reason that
       runs on */
    TTI_SFPSTORE(4, 0, 3, 0);
}
