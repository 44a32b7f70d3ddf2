inline void excluded() { TTI_SFPMAD(0, 1, 2, 3, 0); TTI_SFPSTORE(3, 0, 3, 0); }
