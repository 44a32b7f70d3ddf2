	.file	"kernels.c"
	.option nopic
	.attribute arch, "rv32i2p1_m2p0_zba1p0_zbb1p0_xtttensixwh1p0"
	.attribute unaligned_access, 0
	.attribute stack_align, 16
	.text
.Ltext0:
	.cfi_sections	.debug_frame
	.file 0 "." "kernels.c"
	.section	.text.adjacent,"ax",@progbits
	.align	2
	.globl	adjacent
	.type	adjacent, @function
adjacent:
.LFB0:
	.file 1 "kernels.c"
	.loc 1 13 23
	.cfi_startproc
	.loc 1 14 5
 #APP
# 14 "kernels.c" 1
	.ttinsn -2080300288
# 0 "" 2
	.loc 1 15 5
# 15 "kernels.c" 1
	.ttinsn 2030044164
# 0 "" 2
	.loc 1 16 1
 #NO_APP
	ret
	.cfi_endproc
.LFE0:
	.size	adjacent, .-adjacent
	.section	.text.padded,"ax",@progbits
	.align	2
	.globl	padded
	.type	padded, @function
padded:
.LFB1:
	.loc 1 17 21
	.cfi_startproc
	.loc 1 18 5
 #APP
# 18 "kernels.c" 1
	.ttinsn -2080300288
# 0 "" 2
	.loc 1 19 5
 #NO_APP
	lui	a5,%hi(__instrn_buffer)
	li	a4,-1895825408
	sw	a4,%lo(__instrn_buffer)(a5)
	.loc 1 20 5
 #APP
# 20 "kernels.c" 1
	.ttinsn 2030044164
# 0 "" 2
	.loc 1 21 1
 #NO_APP
	ret
	.cfi_endproc
.LFE1:
	.size	padded, .-padded
	.section	.text.back_edge,"ax",@progbits
	.align	2
	.globl	back_edge
	.type	back_edge, @function
back_edge:
.LFB2:
	.loc 1 22 25
	.cfi_startproc
.L5:
	.loc 1 24 9 discriminator 1
 #APP
# 24 "kernels.c" 1
	.ttinsn 2030044180
# 0 "" 2
	.loc 1 25 9 discriminator 1
# 25 "kernels.c" 1
	.ttinsn -2080300272
# 0 "" 2
	.loc 1 26 14 discriminator 1
 #NO_APP
	addi	a0,a0,-1
	bne	a0,zero,.L5
	.loc 1 27 5
 #APP
# 27 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 28 1
 #NO_APP
	ret
	.cfi_endproc
.LFE2:
	.size	back_edge, .-back_edge
	.section	.text.ends_in_producer,"ax",@progbits
	.align	2
	.globl	ends_in_producer
	.type	ends_in_producer, @function
ends_in_producer:
.LFB3:
	.loc 1 29 31
	.cfi_startproc
	.loc 1 30 5
 #APP
# 30 "kernels.c" 1
	.ttinsn -2080300256
# 0 "" 2
	.loc 1 31 1
 #NO_APP
	ret
	.cfi_endproc
.LFE3:
	.size	ends_in_producer, .-ends_in_producer
	.section	.text.starts_with_consumer,"ax",@progbits
	.align	2
	.globl	starts_with_consumer
	.type	starts_with_consumer, @function
starts_with_consumer:
.LFB4:
	.loc 1 32 42
	.cfi_startproc
	.loc 1 32 44
	li	a5,1914748928
	andi	a0,a0,1022
	add	a0,a0,a5
	lui	a5,%hi(__instrn_buffer)
	sw	a0,%lo(__instrn_buffer)(a5)
	.loc 1 32 72
	ret
	.cfi_endproc
.LFE4:
	.size	starts_with_consumer, .-starts_with_consumer
	.section	.text.two_calls,"ax",@progbits
	.align	2
	.globl	two_calls
	.type	two_calls, @function
two_calls:
.LFB5:
	.loc 1 33 31
	.cfi_startproc
	addi	sp,sp,-16
	.cfi_def_cfa_offset 16
	sw	s0,8(sp)
	sw	ra,12(sp)
	.cfi_offset 8, -8
	.cfi_offset 1, -4
	.loc 1 33 31
	mv	s0,a0
	.loc 1 34 5
	call	ends_in_producer
	.loc 1 35 5
	mv	a0,s0
	.loc 1 36 1
	lw	s0,8(sp)
	.cfi_restore 8
	lw	ra,12(sp)
	.cfi_restore 1
	addi	sp,sp,16
	.cfi_def_cfa_offset 0
	.loc 1 35 5
	tail	starts_with_consumer
	.cfi_endproc
.LFE5:
	.size	two_calls, .-two_calls
	.section	.text.push,"ax",@progbits
	.align	2
	.globl	push
	.type	push, @function
push:
.LFB6:
	.loc 1 37 28
	.cfi_startproc
	.loc 1 37 30
	lui	a5,%hi(__instrn_buffer)
	sw	a0,%lo(__instrn_buffer)(a5)
	.loc 1 37 42
	ret
	.cfi_endproc
.LFE6:
	.size	push, .-push
	.section	.text.word_as_argument,"ax",@progbits
	.align	2
	.globl	word_as_argument
	.type	word_as_argument, @function
word_as_argument:
.LFB7:
	.loc 1 38 31
	.cfi_startproc
	addi	sp,sp,-16
	.cfi_def_cfa_offset 16
	sw	ra,12(sp)
	.cfi_offset 1, -4
	.loc 1 39 5
 #APP
# 39 "kernels.c" 1
	.ttinsn -2080300240
# 0 "" 2
	.loc 1 40 5
 #NO_APP
	li	a0,-1895825408
	call	push
	.loc 1 41 5
 #APP
# 41 "kernels.c" 1
	.ttinsn -2080300240
# 0 "" 2
	.loc 1 43 1
 #NO_APP
	lw	ra,12(sp)
	.cfi_restore 1
	.loc 1 42 5
	li	a0,2030043136
	.loc 1 43 1
	.loc 1 42 5
	addi	a0,a0,1076
	.loc 1 43 1
	addi	sp,sp,16
	.cfi_def_cfa_offset 0
	.loc 1 42 5
	tail	push
	.cfi_endproc
.LFE7:
	.size	word_as_argument, .-word_as_argument
	.section	.text.jump_table,"ax",@progbits
	.align	2
	.globl	jump_table
	.type	jump_table, @function
jump_table:
.LFB8:
	.loc 1 44 29
	.cfi_startproc
	.loc 1 45 5
 #APP
# 45 "kernels.c" 1
	.ttinsn -2080300176
# 0 "" 2
	.loc 1 46 5
 #NO_APP
	li	a5,4
	bgtu	a0,a5,.L15
	lui	a5,%hi(.L17)
	addi	a5,a5,%lo(.L17)
	sh2add	a0,a0,a5
	lw	a5,0(a0)
	jr	a5
	.section	.rodata
	.align	2
	.align	2
.L17:
	.word	.L21
	.word	.L20
	.word	.L19
	.word	.L18
	.word	.L16
	.section	.text.jump_table
.L16:
	.loc 1 51 13
 #APP
# 51 "kernels.c" 1
	.ttinsn 2030044212
# 0 "" 2
 #NO_APP
.L15:
	.loc 1 53 5
 #APP
# 53 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 54 1
 #NO_APP
	ret
.L18:
	.loc 1 50 13
 #APP
# 50 "kernels.c" 1
	.ttinsn 2030044196
# 0 "" 2
	.loc 1 53 5
# 53 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 54 1
 #NO_APP
	ret
.L21:
	.loc 1 47 13
 #APP
# 47 "kernels.c" 1
	.ttinsn 2030044164
# 0 "" 2
	.loc 1 53 5
# 53 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 54 1
 #NO_APP
	ret
.L20:
	.loc 1 48 13
 #APP
# 48 "kernels.c" 1
	.ttinsn 2030044180
# 0 "" 2
	.loc 1 53 5
# 53 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 54 1
 #NO_APP
	ret
.L19:
	.loc 1 49 13
 #APP
# 49 "kernels.c" 1
	.ttinsn 1919991808
# 0 "" 2
	.loc 1 53 5
# 53 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 54 1
 #NO_APP
	ret
	.cfi_endproc
.LFE8:
	.size	jump_table, .-jump_table
	.section	.text.replayed,"ax",@progbits
	.align	2
	.globl	replayed
	.type	replayed, @function
replayed:
.LFB9:
	.loc 1 55 23
	.cfi_startproc
	.loc 1 56 5
 #APP
# 56 "kernels.c" 1
	.ttinsn 67108897
# 0 "" 2
	.loc 1 57 5
# 57 "kernels.c" 1
	.ttinsn 2030044244
# 0 "" 2
	.loc 1 58 5
# 58 "kernels.c" 1
	.ttinsn -2080300208
# 0 "" 2
	.loc 1 59 5
# 59 "kernels.c" 1
	.ttinsn 67108896
# 0 "" 2
	.loc 1 60 5
# 60 "kernels.c" 1
	.ttinsn 67108896
# 0 "" 2
	.loc 1 61 5
# 61 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 62 1
 #NO_APP
	ret
	.cfi_endproc
.LFE9:
	.size	replayed, .-replayed
	.section	.text.mop,"ax",@progbits
	.align	2
	.globl	mop
	.type	mop, @function
mop:
.LFB10:
	.loc 1 63 18
	.cfi_startproc
	.loc 1 65 15
	li	a5,-4718592
	li	a4,1
	sw	a4,0(a5)
	.loc 1 66 15
	li	a4,4
	sw	a4,4(a5)
	.loc 1 67 39
	li	a4,33554432
	sw	a4,16(a5)
	.loc 1 67 27
	sw	a4,12(a5)
	.loc 1 67 15
	sw	a4,8(a5)
	.loc 1 68 15
	li	a4,-2080301056
	addi	a4,a4,864
	sw	a4,20(a5)
	.loc 1 69 15
	li	a4,2030043136
	addi	a4,a4,1124
	sw	a4,24(a5)
	.loc 1 70 27
	li	a4,-1895825408
	sw	a4,32(a5)
	.loc 1 70 15
	sw	a4,28(a5)
	.loc 1 71 5
 #APP
# 71 "kernels.c" 1
	.ttinsn 25165824
# 0 "" 2
	.loc 1 72 1
 #NO_APP
	ret
	.cfi_endproc
.LFE10:
	.size	mop, .-mop
	.section	.text.counted_addresses,"ax",@progbits
	.align	2
	.globl	counted_addresses
	.type	counted_addresses, @function
counted_addresses:
.LFB11:
	.loc 1 73 51
	.cfi_startproc
.LBB2:
	.loc 1 74 27
	ble	a1,zero,.L24
	li	a5,1918943232
	add	a0,a0,a5
	lui	a5,%hi(__instrn_buffer)
	addi	a5,a5,%lo(__instrn_buffer)
	sh1add	a1,a1,a0
.L26:
	.loc 1 75 9 discriminator 3
 #APP
# 75 "kernels.c" 1
	.ttinsn -2080300176
# 0 "" 2
	.loc 1 76 9 discriminator 3
 #NO_APP
	sw	a0,0(a5)
	.loc 1 74 27 discriminator 3
	addi	a0,a0,2
	bne	a0,a1,.L26
.L24:
.LBE2:
	.loc 1 78 1
	ret
	.cfi_endproc
.LFE11:
	.size	counted_addresses, .-counted_addresses
	.section	.text.unknown_callee,"ax",@progbits
	.align	2
	.globl	unknown_callee
	.type	unknown_callee, @function
unknown_callee:
.LFB12:
	.loc 1 80 29
	.cfi_startproc
	addi	sp,sp,-16
	.cfi_def_cfa_offset 16
	sw	ra,12(sp)
	.cfi_offset 1, -4
	.loc 1 81 5
 #APP
# 81 "kernels.c" 1
	.ttinsn -2080300288
# 0 "" 2
	.loc 1 82 5
 #NO_APP
	call	elsewhere
	.loc 1 83 5
 #APP
# 83 "kernels.c" 1
	.ttinsn -1895825408
# 0 "" 2
	.loc 1 84 1
 #NO_APP
	lw	ra,12(sp)
	.cfi_restore 1
	addi	sp,sp,16
	.cfi_def_cfa_offset 0
	jr	ra
	.cfi_endproc
.LFE12:
	.size	unknown_callee, .-unknown_callee
	.text
.Letext0:
	.section	.debug_info,"",@progbits
.Ldebug_info0:
	.4byte	0x107
	.2byte	0x5
	.byte	0x1
	.byte	0x4
	.4byte	.Ldebug_abbrev0
	.byte	0x3
	.4byte	.LASF14
	.byte	0x1d
	.4byte	.LASF0
	.4byte	.LASF1
	.4byte	.LLRL0
	.4byte	0
	.4byte	.Ldebug_line0
	.byte	0x4
	.4byte	.LASF15
	.byte	0x1
	.byte	0x2
	.byte	0x1a
	.byte	0x5
	.4byte	.LASF16
	.byte	0x1
	.byte	0x4f
	.byte	0xd
	.byte	0x6
	.4byte	.LASF2
	.byte	0x1
	.byte	0x50
	.byte	0x8
	.4byte	.LFB12
	.4byte	.LFE12-.LFB12
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF3
	.byte	0x49
	.4byte	.LFB11
	.4byte	.LFE11-.LFB11
	.byte	0x1
	.byte	0x9c
	.byte	0x7
	.string	"mop"
	.byte	0x1
	.byte	0x3f
	.byte	0x8
	.4byte	.LFB10
	.4byte	.LFE10-.LFB10
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF4
	.byte	0x37
	.4byte	.LFB9
	.4byte	.LFE9-.LFB9
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF5
	.byte	0x2c
	.4byte	.LFB8
	.4byte	.LFE8-.LFB8
	.byte	0x1
	.byte	0x9c
	.byte	0x2
	.4byte	.LASF7
	.byte	0x26
	.4byte	.LFB7
	.4byte	.LFE7-.LFB7
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF6
	.byte	0x25
	.4byte	.LFB6
	.4byte	.LFE6-.LFB6
	.byte	0x1
	.byte	0x9c
	.byte	0x2
	.4byte	.LASF8
	.byte	0x21
	.4byte	.LFB5
	.4byte	.LFE5-.LFB5
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF9
	.byte	0x20
	.4byte	.LFB4
	.4byte	.LFE4-.LFB4
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF10
	.byte	0x1d
	.4byte	.LFB3
	.4byte	.LFE3-.LFB3
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF11
	.byte	0x16
	.4byte	.LFB2
	.4byte	.LFE2-.LFB2
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF12
	.byte	0x11
	.4byte	.LFB1
	.4byte	.LFE1-.LFB1
	.byte	0x1
	.byte	0x9c
	.byte	0x1
	.4byte	.LASF13
	.byte	0xd
	.4byte	.LFB0
	.4byte	.LFE0-.LFB0
	.byte	0x1
	.byte	0x9c
	.byte	0
	.section	.debug_abbrev,"",@progbits
.Ldebug_abbrev0:
	.byte	0x1
	.byte	0x2e
	.byte	0
	.byte	0x3f
	.byte	0x19
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0x21
	.byte	0x1
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0x21
	.byte	0x8
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0x7a
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x2
	.byte	0x2e
	.byte	0
	.byte	0x3f
	.byte	0x19
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0x21
	.byte	0x1
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0x21
	.byte	0x8
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0
	.byte	0
	.byte	0x3
	.byte	0x11
	.byte	0x1
	.byte	0x25
	.byte	0xe
	.byte	0x13
	.byte	0xb
	.byte	0x3
	.byte	0x1f
	.byte	0x1b
	.byte	0x1f
	.byte	0x55
	.byte	0x17
	.byte	0x11
	.byte	0x1
	.byte	0x10
	.byte	0x17
	.byte	0
	.byte	0
	.byte	0x4
	.byte	0x34
	.byte	0
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x3f
	.byte	0x19
	.byte	0x3c
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x5
	.byte	0x2e
	.byte	0
	.byte	0x3f
	.byte	0x19
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x3c
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x6
	.byte	0x2e
	.byte	0
	.byte	0x3f
	.byte	0x19
	.byte	0x3
	.byte	0xe
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0x7c
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0x7
	.byte	0x2e
	.byte	0
	.byte	0x3f
	.byte	0x19
	.byte	0x3
	.byte	0x8
	.byte	0x3a
	.byte	0xb
	.byte	0x3b
	.byte	0xb
	.byte	0x39
	.byte	0xb
	.byte	0x11
	.byte	0x1
	.byte	0x12
	.byte	0x6
	.byte	0x40
	.byte	0x18
	.byte	0x7a
	.byte	0x19
	.byte	0
	.byte	0
	.byte	0
	.section	.debug_aranges,"",@progbits
	.4byte	0x7c
	.2byte	0x2
	.4byte	.Ldebug_info0
	.byte	0x4
	.byte	0
	.2byte	0
	.2byte	0
	.4byte	.LFB0
	.4byte	.LFE0-.LFB0
	.4byte	.LFB1
	.4byte	.LFE1-.LFB1
	.4byte	.LFB2
	.4byte	.LFE2-.LFB2
	.4byte	.LFB3
	.4byte	.LFE3-.LFB3
	.4byte	.LFB4
	.4byte	.LFE4-.LFB4
	.4byte	.LFB5
	.4byte	.LFE5-.LFB5
	.4byte	.LFB6
	.4byte	.LFE6-.LFB6
	.4byte	.LFB7
	.4byte	.LFE7-.LFB7
	.4byte	.LFB8
	.4byte	.LFE8-.LFB8
	.4byte	.LFB9
	.4byte	.LFE9-.LFB9
	.4byte	.LFB10
	.4byte	.LFE10-.LFB10
	.4byte	.LFB11
	.4byte	.LFE11-.LFB11
	.4byte	.LFB12
	.4byte	.LFE12-.LFB12
	.4byte	0
	.4byte	0
	.section	.debug_rnglists,"",@progbits
.Ldebug_ranges0:
	.4byte	.Ldebug_ranges3-.Ldebug_ranges2
.Ldebug_ranges2:
	.2byte	0x5
	.byte	0x4
	.byte	0
	.4byte	0
.LLRL0:
	.byte	0x6
	.4byte	.LFB0
	.4byte	.LFE0
	.byte	0x6
	.4byte	.LFB1
	.4byte	.LFE1
	.byte	0x6
	.4byte	.LFB2
	.4byte	.LFE2
	.byte	0x6
	.4byte	.LFB3
	.4byte	.LFE3
	.byte	0x6
	.4byte	.LFB4
	.4byte	.LFE4
	.byte	0x6
	.4byte	.LFB5
	.4byte	.LFE5
	.byte	0x6
	.4byte	.LFB6
	.4byte	.LFE6
	.byte	0x6
	.4byte	.LFB7
	.4byte	.LFE7
	.byte	0x6
	.4byte	.LFB8
	.4byte	.LFE8
	.byte	0x6
	.4byte	.LFB9
	.4byte	.LFE9
	.byte	0x6
	.4byte	.LFB10
	.4byte	.LFE10
	.byte	0x6
	.4byte	.LFB11
	.4byte	.LFE11
	.byte	0x6
	.4byte	.LFB12
	.4byte	.LFE12
	.byte	0
.Ldebug_ranges3:
	.section	.debug_line,"",@progbits
.Ldebug_line0:
	.section	.debug_str,"MS",@progbits,1
.LASF8:
	.string	"two_calls"
.LASF15:
	.string	"__instrn_buffer"
.LASF10:
	.string	"ends_in_producer"
.LASF13:
	.string	"adjacent"
.LASF11:
	.string	"back_edge"
.LASF5:
	.string	"jump_table"
.LASF12:
	.string	"padded"
.LASF2:
	.string	"unknown_callee"
.LASF4:
	.string	"replayed"
.LASF6:
	.string	"push"
.LASF16:
	.string	"elsewhere"
.LASF7:
	.string	"word_as_argument"
.LASF9:
	.string	"starts_with_consumer"
.LASF3:
	.string	"counted_addresses"
.LASF14:
	.string	"GNU C17 12.2.0 -mabi=ilp32 -misa-spec=20191213 -march=rv32im_zba_zbb_xtttensixwh1p0 -g1 -O2 -ffreestanding -ffunction-sections"
	.section	.debug_line_str,"MS",@progbits,1
.LASF1:
	.string	"."
.LASF0:
	.string	"kernels.c"
	.ident	"GCC: (12.2.0-14+deb12u1+11+b2) 12.2.0"
