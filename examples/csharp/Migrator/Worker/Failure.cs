#nullable enable
namespace Migrator;

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;

/// <summary>The adapter cannot be used as it is written.</summary>
sealed class Misuse(string message, string kind = "error") : Exception(message)
{
    public string Kind => kind;
}

static class Failure
{
    const int MostLetters = 1000, MostFrames = 60;

    public static object Describe(Exception error)
    {
        if (error is Misuse misuse) return new { kind = misuse.Kind, message = misuse.Message };
        List<Exception> chain = [];
        for (var cause = error; cause is not null; cause = cause.InnerException) chain.Add(cause);
        var message = string.Join(" ---> ", chain
            .Where(each => each.InnerException is null || each is not (TargetInvocationException or TypeInitializationException))
            .Select(each => $"{each.GetType().Name}: {each.Message}"));
        return new
        {
            kind = chain[^1] is OutOfMemoryException ? "limit" : "error",
            message = message[..Math.Min(message.Length, MostLetters)],
            // migrator blames the first frame, so the first cause leads.
            traceback = string.Join("\n", Enumerable.Reverse(chain).SelectMany(Frames).Take(MostFrames)),
        };
    }

    /// <summary>Those of the game and the adapter. .NET's own have no file.</summary>
    static IEnumerable<string> Frames(Exception error) =>
        from frame in new StackTrace(error, fNeedFileInfo: true).GetFrames()
        let method = frame.GetMethod()
        where frame.GetFileName() is not null && !IsWorkers(frame)
        select $"  at {method?.DeclaringType?.Name}.{method?.Name} ({frame.GetFileName()}:{frame.GetFileLineNumber()})";

    static bool IsWorkers(StackFrame frame) => Path.GetDirectoryName(frame.GetFileName()) == Folder;

    // Asked of the symbols, as the frames' files are. A path that is compiled in would be that of the first build.
    static string? Folder => field ??= Path.GetDirectoryName(new StackFrame(0, needFileInfo: true).GetFileName());
}
