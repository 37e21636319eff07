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
    /// With the reason, or what to use instead.
    Lacks(&'static str),
}

/// Names are separated by spaces.
pub const TABLE: &[(Support, &str)] = &[
    (
        Support::Consumes,
        "auto_test_vs_ref find_most_recent_global_barrier \
         find_unused_axis_tag generate_body \
         generate_code generate_code_v2 generate_header generate_loop_schedules get_dot_dependency_graph \
         get_global_barrier_order get_iname_duplication_options get_subkernel_to_insn_id_map \
         get_subkernels has_schedulable_iname_nesting show_dependency_graph t_unit_to_python",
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
         UnrolledIlpTag VectorizeTag",
    ),
    (
        Support::Lacks("it needs Python code of yours to run inside the compiler"),
        "map_instructions register_callable register_preamble_generators register_reduction_parser register_symbol_manglers \
         CallMangleInfo CallableKernel InKernelCallable PreambleInfo ScalarCallable",
    ),
    (Support::Lacks("there are no images; use a `GlobalArg`"), "ImageArg change_arg_to_image"),
    (
        Support::Lacks("write it in the text of the statement"),
        "AtomicInit AtomicUpdate HappensAfter MemoryOrdering MemoryScope OrderedAtomic UniqueName VarAtomicity",
    ),
    (
        Support::Lacks(
            "no text of a script may reach generated code, so that a link is safe to run; write it as statements",
        ),
        "CInstruction",
    ),
    (Support::Lacks("no target here has streaming stores"), "UseStreamingStoreTag"),
    (
        Support::Lacks("it belongs to loopy's own representation, which loopscope does not share"),
        "ASTBuilderBase CodeGenerationResult ExecutorBase GeneratedProgram InstructionBase KernelArgument KernelState \
         LoopKernel LoopyError LoopyType LoopyWarning MultiAssignmentBase TargetBase TranslationUnit",
    ),
];

pub fn of(name: &str) -> Option<Support> {
    TABLE.iter().find(|(_, names)| names.split(' ').any(|known| known == name)).map(|(support, _)| *support)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|(_, names)| names.split(' '))
}
