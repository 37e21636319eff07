//! What becomes of each public name of loopy 2025.2 that is not a function of ours.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// It only reads a kernel, so its call is passed over.
    Consumes,
    /// It chooses something that the page or the command line chooses here.
    Ignored,
    /// The evaluator has it as a constant, or as another way to write a string or a dtype.
    Spelling,
    /// A class or a helper of `loopy.statistics`.
    Statistics,
    /// It looks into a kernel, which only the [extensions](super::Extensions) can.
    Reflects,
    /// A class that a script names, but never calls.
    Class,
    /// With the reason, or what to use instead.
    Lacks(&'static str),
}

/// Names are separated by spaces.
pub const TABLE: &[(Support, &str)] = &[
    (
        Support::Consumes,
        "auto_test_vs_ref generate_body generate_code generate_code_v2 generate_header get_dot_dependency_graph \
         show_dependency_graph t_unit_to_python",
    ),
    (Support::Statistics, "MemAccess Op Sync ToCountMap ToCountPolynomialMap count stringify_stats_mapping"),
    (
        Support::Ignored,
        "CacheMode CFamilyTarget CTarget CWithGNULibcTarget CudaTarget ExecutableCTarget ExecutableCWithGNULibcTarget \
         ISPCTarget OpenCLTarget PyOpenCLTarget clear_in_mem_caches set_caching_enabled set_default_target",
    ),
    (
        Support::Spelling,
        "AddressSpace CountGranularity LegacyStringInstructionTag LinearSubscript NumpyType Reduction TaggedVariable TypeCast auto \
         for_each_kernel make_program memoize_on_disk to_loopy_type Id Iname InKernel Reads Tagged Writes parse parse_match \
         parse_stack_match AutoFitLocalInameTag ForceSequentialTag GroupInameTag LocalInameTag LoopedIlpTag UnrollTag \
         UnrolledIlpTag VectorizeTag InOrderSequentialSequentialTag UseStreamingStoreTag All And Not ObjTagged Or \
         FixedStrideArrayDimTag SeparateArrayArrayDimTag VectorArrayDimTag AtomicNumpyType SubArrayRef CallableKernel \
         AllReductionOperation AnyReductionOperation ArgMaxReductionOperation ArgMinReductionOperation \
         MaxReductionOperation MinReductionOperation ProductReductionOperation SumReductionOperation \
         SegmentedProductReductionOperation SegmentedSumReductionOperation AtomicInit AtomicUpdate OrderedAtomic \
         VarAtomicity HappensAfter generate_loop_schedules apply_single_writer_dependency_heuristic",
    ),
    (
        Support::Reflects,
        "find_most_recent_global_barrier find_unused_axis_tag get_global_barrier_order get_iname_duplication_options \
         get_subkernel_to_insn_id_map get_subkernels has_schedulable_iname_nesting map_instructions",
    ),
    (
        Support::Class,
        "InKernelCallable InstructionBase KernelArgument LoopKernel LoopyError LoopyType LoopyWarning MemoryOrdering \
         MemoryScope MultiAssignmentBase TranslationUnit",
    ),
    (
        Support::Lacks("it needs Python code of yours to run inside the compiler"),
        "register_preamble_generators register_reduction_parser register_symbol_manglers \
         CallMangleInfo PreambleInfo ScalarCallable",
    ),
    (
        Support::Lacks(
            "no text of a script may reach generated code, so that a link is safe to run; write it as statements",
        ),
        "CInstruction",
    ),
    (
        Support::Lacks("it belongs to loopy's own representation, which loopscope does not share"),
        "ASTBuilderBase CodeGenerationResult ExecutorBase GeneratedProgram KernelState TargetBase",
    ),
];

pub fn of(name: &str) -> Option<Support> {
    TABLE.iter().find(|(_, names)| names.split(' ').any(|known| known == name)).map(|(support, _)| *support)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|(_, names)| names.split(' '))
}
