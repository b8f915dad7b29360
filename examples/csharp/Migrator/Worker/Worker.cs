#nullable enable
namespace Migrator;

// In each of these files the usings stand inside the namespace, so that a game's own `Path` or `Task` cannot hide .NET's.
using System;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text.Json;

/// <summary>Answers migrator's requests. Copy this folder as it is: nothing in it knows the game.</summary>
sealed class Worker
{
    JsonElement start;
    Functions functions = null!;
    object? game;

    static void Main()
    {
        if (Environment.GetEnvironmentVariable("MIGRATOR_ANSWERS") is not { } path)
        {
            Console.Error.WriteLine("This program is started by migrator. Run `migrator verify`.");
            Environment.Exit(2);
            return;
        }
        var requests = new StreamReader(Console.OpenStandardInput());
        Console.SetIn(TextReader.Null);
        var answers = new StreamWriter(new FileStream(path, FileMode.Append, FileAccess.Write, FileShare.ReadWrite));
        var worker = new Worker();
        while (requests.ReadLine() is { } line)
        {
            answers.Write(worker.Answer(JsonElement.Parse(line, Decoder.Options)) + "\n");
            answers.Flush();
        }
        // A thread of the game's would keep the process alive.
        Environment.Exit(0);
    }

    string Answer(JsonElement request)
    {
        try
        {
            (Pinned.Clock.Advanced, Pinned.Clock.WasRead) = (0, false);
            Pinned.Dice.Seed(request.GetProperty("seed").GetUInt32());
            var result = request.GetProperty("do").ValueEquals("start") ? Start(request) : Call(request);
            // Encoding may run the game's iterators, so it comes before the clock is asked.
            var value = new Encoder(start.GetProperty("max_depth").GetInt32()).Encode(result);
            var (advanced, wasRead) = (new Encoder().Encode(Pinned.Clock.Advanced), Pinned.Clock.WasRead ? "true" : "false");
            return $$"""{"value":{{value}},"advanced":{{advanced}},"read_clock":{{wasRead}}}""";
        }
        catch (Exception error)
        {
            return new Encoder().Encode(new { error = Failure.Describe(error) });
        }
    }

    object Start(JsonElement request)
    {
        start = request;
        Pinned.Clock.Set(request.GetProperty("clock").GetDouble());
        // .NET would go by LC_ALL, or on Windows by the developer's own settings.
        var language = (Environment.GetEnvironmentVariable("LANG") ?? "C").Split('.')[0].Replace('_', '-');
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.DefaultThreadCurrentUICulture =
            language == "C" ? CultureInfo.InvariantCulture : new CultureInfo(language);
        functions = new Functions(request.GetProperty("adapter").GetString()!);
        return functions.Names;
    }

    object? Call(JsonElement request)
    {
        bool Has(string flag) => request.TryGetProperty(flag, out var value) && value.GetBoolean();

        var ctx = new Context(
            start.GetProperty("dir").GetString()!,
            start.GetProperty("ctx_seed").GetUInt32(),
            (request.TryGetProperty("revision", out var other) ? other : start.GetProperty("revision")).GetString()!,
            Has("plays_on") ? game : null);
        var arguments = request.GetProperty("args").EnumerateArray()
            .Where(name => !name.ValueEquals("ctx"))
            .Select(name => name.ValueEquals("game") ? game : request.TryGetProperty("value", out var value) ? new Sent(value) : null);
        var result = functions.Call(request.GetProperty("name").GetString()!, new(arguments), ctx);

        if (Has("plays_on"))
        {
            var same = result is null || ReferenceEquals(result, game) || (result is ValueType && result.Equals(game));
            game = result ?? game;
            return new { read = ctx.GameWasRead, same };
        }
        var wanted = request.GetProperty("result").GetString();
        if (wanted == "game" || (Has("may_return_game") && Games.IsNext(result, game))) game = result;
        return wanted == "value" ? result : null;
    }
}
