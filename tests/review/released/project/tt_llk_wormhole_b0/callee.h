// Größe, in Latin-1
inline void ends_in_producer() { TTI_SFPMUL(0, 1, 9, 2, 0); }
