// Optimises a file of LLVM bitcode and prints its assembly. Usage: optimise FILE.
#include <cstdio>
#include <cstdlib>

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

int main(int argc, char **argv)
{
    LLVMMemoryBufferRef bitcode, assembly;
    LLVMModuleRef module;
    LLVMTargetRef target;
    char *error;

    if (argc != 2 || LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter() ||
        LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &bitcode, &error) ||
        LLVMParseBitcode2(bitcode, &module) ||
        LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, &error))
        return EXIT_FAILURE;

    LLVMTargetMachineRef machine =
        LLVMCreateTargetMachine(target, LLVMGetTarget(module), "", "", LLVMCodeGenLevelDefault,
                                LLVMRelocPIC, LLVMCodeModelDefault);
    if (LLVMRunPasses(module, "default<O2>", machine, LLVMCreatePassBuilderOptions()) ||
        LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &error, &assembly))
        return EXIT_FAILURE;
    fwrite(LLVMGetBufferStart(assembly), 1, LLVMGetBufferSize(assembly), stdout);
    return EXIT_SUCCESS;
}
