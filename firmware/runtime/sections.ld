/* The layout that every board shares. The stack grows down from the end of RAM; there is no heap. */
ENTRY(reset)

SECTIONS {
  .text : {
    KEEP(*(.vectors))
    *(.text*)
    *(.rodata* .srodata*)
    . = ALIGN(8);
  } > FLASH

  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .data : ALIGN(8) {
    data_start = .;
    *(.data* .sdata*)
    . = ALIGN(4);
    data_end = .;
  } > RAM AT > FLASH
  data_in_flash = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(8) {
    bss_start = .;
    *(.bss* .sbss*)
    *(COMMON)
    . = ALIGN(4);
    bss_end = .;
  } > RAM

  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
