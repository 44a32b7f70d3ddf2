inline void erratum()
{
    TTI_SFPMAD(0, 1, 2, 3, 0);
    TTI_SFPSWAP(0, 3, 4, 1);
}
