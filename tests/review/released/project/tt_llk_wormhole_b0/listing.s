	.attribute arch, "rv32i2p0_m2p0_xtttensixwh1p0"
listed:
	SFPMAD L3, L0, L1, L2, 0
	SFPSTORE L3, 0, 3, 0
	SFPMAD L4, L0, L1, L2, 0 # hazard-audit: ignore[WH-MAD, wh] in assembly
	SFPSTORE L4, 0, 3, 0
	ret
