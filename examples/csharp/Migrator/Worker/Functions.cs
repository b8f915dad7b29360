#nullable enable
namespace Migrator;

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.Json;
using System.Threading.Tasks;

/// <summary>The public methods of the class that is named as the adapter's file. `SaveCode` is `save_code`.</summary>
sealed class Functions
{
    const BindingFlags Own = BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;
    static readonly string[] Checks = ["resume", "observe", "catalog", "expect"], Families = ["scenario_", "invariant_"];

    readonly Dictionary<string, MethodInfo> methods = [];
    readonly object? instance;

    public Functions(string file)
    {
        var wanted = Path.GetFileNameWithoutExtension(file);
        var classes = typeof(Functions).Assembly.GetTypes()
            .Where(type => !type.IsNested && SnakeCase(type.Name) == SnakeCase(wanted)).ToArray();
        if (classes is not [var adapter])
            throw new Misuse($"{file} needs a class `{wanted}`, and the build has {classes.Length} of that name");

        foreach (var method in adapter.GetMethods(Own | BindingFlags.Public | BindingFlags.NonPublic))
        {
            var name = SnakeCase(method.Name);
            // Passing over a forgotten `public` would quietly drop a check.
            if (!method.IsPublic && (Checks.Contains(name) || Families.Any(name.StartsWith)))
                throw new Misuse($"`{wanted}.{method.Name}` is not public. Make it so, or give it another name");
            if (method.IsPublic && !method.IsSpecialName && !methods.TryAdd(name, method))
                throw new Misuse($"`{wanted}` has two public methods for `{name}`. Keep one");
        }
        RuntimeHelpers.RunClassConstructor(adapter.TypeHandle);
        if (methods.Values.Any(method => !method.IsStatic)) instance = Activator.CreateInstance(adapter, nonPublic: true);
    }

    public IEnumerable<string> Names => methods.Keys;

    /// <summary>A parameter of the type `Context` gets `ctx`, and the others take the arguments in turn.</summary>
    public object? Call(string name, Queue<object?> arguments, Context ctx)
    {
        if (!methods.TryGetValue(name, out var method)) throw new Misuse($"the adapter has no method for `{name}`");
        if (method.ReturnType == typeof(void) && method.IsDefined(typeof(AsyncStateMachineAttribute)))
            throw new Misuse($"`{method.Name}` is `async void`, so it cannot be waited for. Return a Task");

        object? Argument(ParameterInfo parameter)
        {
            if (parameter.ParameterType == typeof(Context)) return ctx;
            if (arguments.TryDequeue(out var given)) return given is Sent sent ? sent.As(parameter.ParameterType) : given;
            return parameter.IsOptional
                ? Type.Missing
                : throw new Misuse($"`{method.Name}` has the parameter `{parameter.Name}`, for which there is no argument");
        }

        object?[] values = [.. method.GetParameters().Select(Argument)];
        return Awaited(method.Invoke(instance, BindingFlags.DoNotWrapExceptions, null, values, null), method.ReturnType);
    }

    static object? Awaited(object? result, Type declared)
    {
        if (declared.Namespace == typeof(ValueTask).Namespace && declared.GetMethod("AsTask") is { } asTask)
            result = asTask.Invoke(result, null);
        if (result is not Task task) return result;
        task.GetAwaiter().GetResult();
        return declared.IsGenericType ? task.GetType().GetProperty("Result")!.GetValue(task) : null;
    }

    static string SnakeCase(string name) => JsonNamingPolicy.SnakeCaseLower.ConvertName(name);
}
