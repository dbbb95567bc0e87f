//! The files of `rules/markers/`, field by field. These comments become the JSON Schema's descriptions.

use serde::Deserialize;

use super::format::{Sign, file_parts};

file_parts! {
    /// Text that is neither a cause nor a symptom, but shows how to read them.
    #[derive(Default)]
    #[serde(default)]
    pub(crate) struct Markers {
        /// The version of the rule format; 1 if absent.
        #[serde(rename = "format")]
        _format: Option<u32>,
        /// The general shape of a real error.
        pub error: Vec<Sign>,
        /// Harmless: nothing on the lines that it touches is a failure.
        pub noise: Vec<Sign>,
        /// Names causes in order to list them: nothing inside the match counts.
        pub boilerplate: Vec<Sign>,
        /// A step of work was done.
        pub progress: Vec<Sign>,
        /// The work ended well.
        pub finish: Vec<Sign>,
        /// A new run begins.
        pub start: Vec<Sign>,
        /// Something for conditions to ask about, as `seen ID`.
        pub context: Vec<Sign>,
        /// The groups `node` and `rank` say where something failed, or if it is `weak`, where it ran.
        pub location: Vec<Sign>,
        /// Where one rank waits, to be compared with the others.
        pub wait: Vec<Sign>,
        /// What launchers and collectors put before each line.
        pub prefix: Vec<LinePattern>,
        /// A JSON record whose other fields tell of a failure. It is kept, below its message.
        pub failed_record: Vec<LinePattern>,
        /// What starts a line, for pastes that have lost their line breaks.
        pub line_start: Vec<LinePattern>,
        /// What marks the rest of a line as a warning.
        pub warning_head: Vec<LinePattern>,
        /// What marks the rest of a line as an error.
        pub error_head: Vec<LinePattern>,
        /// What marks the rest of a line as quoted source code.
        pub source_head: Vec<LinePattern>,
        /// What marks the rest of a line as a person's sentence.
        pub sentence_head: Vec<LinePattern>,
        /// What, in a sentence or a title, makes the rest of it a wish, a denial or a thing of the past.
        pub mention_head: Vec<LinePattern>,
        /// A whole line that could be the title of a post.
        pub title: Vec<LinePattern>,
        /// A line from a program around the one that is diagnosed: a scheduler, a tracker, a copy.
        pub other_program: Vec<LinePattern>,
        /// A logger's record of ordinary work.
        pub routine_record: Vec<LinePattern>,
        /// The line that opens a traceback.
        pub traceback_head: Vec<LinePattern>,
        /// The line between an exception and one that was raised while it was handled.
        pub chain: Vec<LinePattern>,
        /// A traceback's frame, with the groups `path` and `function`.
        pub frame: Vec<LinePattern>,
        /// What stands before an exception's message that has lost its class, on its line or above it. The group `message` is where that starts.
        pub message_head: Vec<LinePattern>,
        /// The classes with which such a message is tried.
        pub assumed_classes: Vec<String>,
        /// A frame's line of source that raises an exception.
        pub raising_line: Vec<LinePattern>,
        /// What marks the running line among several that a frame quotes.
        pub running_line: Vec<LinePattern>,
        /// A frame at which a program starts.
        pub outermost_frame: Vec<LinePattern>,
        /// A frame that looks like the outermost one, and is not.
        pub inner_frame: Vec<LinePattern>,
        /// A frame that only looks up a name for its caller. As the innermost one, it is left out.
        pub lookup_frame: Vec<LinePattern>,
        /// The line below the frames that names the exception.
        pub exception: Vec<LinePattern>,
        /// What gives the group `package` in a frame's path.
        pub package: Vec<LinePattern>,
        /// What gives the group `rank` in a line's prefix, and `rank_in_job` where that is surely the whole job's number.
        pub rank: Vec<LinePattern>,
        /// The forms of an error's line. The first that fits decides.
        pub error_form: Vec<FormPattern>,
        /// Named groups in an error's line, with its prefix, become the values `error.NAME`.
        pub error_part: Vec<LinePattern>,
        /// What differs between the paths of one job's files: the group `cut`, or else the whole match.
        pub job_part: Vec<LinePattern>,
        /// What gives the group `id`, a scheduler's number for the job, in what is left of a file's name.
        pub job_id: Vec<LinePattern>,
        /// The path of a job's standard output or error, with the group `id` if only that shows it.
        pub job_output: Vec<LinePattern>,
        /// The path of a file that may belong to a job, and is none by itself.
        pub job_attachment: Vec<LinePattern>,
        /// The fields that hold the message, where each line is a JSON object.
        pub json_fields: Vec<String>,
    }

    /// A plain, case-sensitive regular expression for part of one line.
    pub(crate) struct LinePattern {
        pub pattern: String,
        #[serde(default)]
        pub hits: Vec<String>,
        #[serde(default)]
        pub misses: Vec<String>,
    }

    pub(crate) struct FormPattern {
        pub form: Form,
        /// A plain, case-sensitive regular expression for part of the line.
        pub pattern: String,
        #[serde(default)]
        pub hits: Vec<String>,
        #[serde(default)]
        pub misses: Vec<String>,
    }

    #[derive(Clone, Copy, PartialEq, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub(crate) enum Form {
        /// An exception below its frames.
        Traceback,
        /// A compiler's or linker's message.
        Compiler,
        /// A logger's record.
        Record,
        /// Native code gives up, and ends the process.
        Abort,
        /// A signal, an exit status, or a scheduler's state.
        Exit,
        /// A shell could not run a command.
        Shell,
        /// Any other line.
        Message,
    }
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Traceback => "traceback",
            Self::Compiler => "compiler",
            Self::Record => "record",
            Self::Abort => "abort",
            Self::Exit => "exit",
            Self::Shell => "shell",
            Self::Message => "message",
        }
    }
}

impl Markers {
    /// Each plain pattern, with its hits and its misses.
    pub fn line_patterns(&self) -> impl Iterator<Item = (&String, &[String], &[String])> {
        let lists = [
            &self.prefix,
            &self.failed_record,
            &self.line_start,
            &self.warning_head,
            &self.error_head,
            &self.source_head,
            &self.sentence_head,
            &self.mention_head,
            &self.title,
            &self.other_program,
            &self.routine_record,
            &self.traceback_head,
            &self.chain,
            &self.frame,
            &self.message_head,
            &self.raising_line,
            &self.running_line,
            &self.outermost_frame,
            &self.inner_frame,
            &self.lookup_frame,
            &self.exception,
            &self.package,
            &self.rank,
            &self.error_part,
            &self.job_part,
            &self.job_id,
            &self.job_output,
            &self.job_attachment,
        ];
        let lines =
            (lists.into_iter().flatten()).map(|one| (&one.pattern, &one.hits[..], &one.misses[..]));
        lines.chain(
            (self.error_form.iter()).map(|one| (&one.pattern, &one.hits[..], &one.misses[..])),
        )
    }
}
