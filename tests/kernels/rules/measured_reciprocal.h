// arch: bh
// Measured on Blackhole: the stall logic misses the VB read of SFPARECIP.
inline void reciprocal_by_sign()
{
    TTI_SFPMUL(1, 2, 9, 3, 0); // expect: bh=hazard:BH-MAD-ARECIP
    TTI_SFPARECIP(3, 4, 5, 1);
    TTI_SFPMUL(1, 2, 9, 3, 0); // expect: bh=uncertain:BH-MAD-ARECIP
    TTI_SFPARECIP(3, 4, 3, 1);
    TTI_SFPMUL(1, 2, 9, 3, 0); // expect: bh=safe
    TTI_SFPARECIP(3, 3, 5, 1);
    TTI_SFPMUL(1, 2, 9, 3, 0); // expect: bh=safe
    TTI_SFPARECIP(3, 4, 5, 0);
}
