using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using Vrflow.Core;

/// <summary>The parts of the core that need no server.</summary>
static class Offline
{
    static Receiver receiver;
    static SelfTest.Display display;

    public static object Texture(Value request)
    {
        var reader = new TextureReader();
        reader.Open(request["blob"].Binary);
        int planes = reader.Count * reader.Fields, cells = reader.Ny * reader.Nx;
        var halves = new ushort[planes * cells];
        for (int plane = 0; plane < planes; plane++) reader.Read(halves, plane * cells, 1);
        int[] shape = { reader.Count, reader.Fields, reader.Ny, reader.Nx };
        return new { shape, mask = reader.Mask, values = Array.ConvertAll(halves, Halves.ToSingle) };
    }

    /// <summary>Every whole mode, as the sum of its bricks' rows.</summary>
    public static object Modes(Value request)
    {
        var basis = Vrflow.Core.Basis.Decode(request["blob"].Binary.ToArray());
        Shape grid = basis.Tiling.Grid;
        int cells = basis.Mask.Length;
        var values = new float[basis.Modes * basis.Fields * cells];
        for (int i = 0; i < values.Length; i++)
        {
            int mode = i / cells / basis.Fields, field = i / cells % basis.Fields, z = i % cells / grid.X / grid.Y;
            int brick = basis.Tiling.Locate(i % grid.X, i / grid.X % grid.Y, z, out int within);
            int place = field * (int)basis.Tiling.Sides.Count + within;
            for (int row = 4 * basis.FirstGroups[brick]; row < 4 * basis.FirstGroups[brick + 1]; row++)
                values[i] += Halves.ToSingle(basis.Mix[mode * basis.Rows + row])
                    * Halves.ToSingle(basis.Local[basis.Start(row) + 4 * place]);
        }
        return new { shape = new[] { basis.Modes, basis.Fields, grid.Z, grid.Y, grid.X }, mask = basis.Mask, values };
    }

    public static object Round(Value request) =>
        Array.ConvertAll(request["values"].Unpack<uint>(4), bits => Halves.ToSingle(Halves.FromBits(bits)));

    public static void Open(Value request) => receiver = new Receiver();

    /// <summary>Returns the messages that the client answers with.</summary>
    public static object Receive(Value request)
    {
        receiver.Receive(request["message"].Binary.ToArray(), request["message"].Binary.Count, 0);
        var answers = new List<byte[]>();
        receiver.Outbox.Drain(0, message => answers.Add(message.ToArray()));
        return answers;
    }

    /// <summary>Returns the name of what each session's messages end in, or "".</summary>
    public static object Survive(Value request) => request["sessions"].Select(messages =>
    {
        var victim = new Receiver();
        try
        {
            foreach (Value message in messages) victim.Receive(message.Binary.ToArray(), message.Binary.Count, 0);
            victim.Scene?.Advance(100, false);
            return "";
        }
        catch (Exception error) when (error is ProtocolException || error is LinkException)
        {
            return error.GetType().Name;
        }
    });

    public static void Basis(Value request)
    {
        byte[] blob = request["blob"].Binary.ToArray();
        receiver.Scene.ShareBasis(Blob.HashOf(blob), Vrflow.Core.Basis.Decode(blob));
    }

    public static object Show(Value request)
    {
        FlowStream stream = receiver.Scene.FindStream(request["stream"].Text);
        stream.Advance(receiver.Scene.NewestClock, request["wall"].Double, false);
        return Describe(stream);
    }

    /// <summary>The fields come from `TrySample` at every cell's centre, with NaN where it says no.</summary>
    public static object Describe(FlowStream stream)
    {
        Shape grid = stream.Texture.Current?.Cells ?? stream.Cells;
        var fields = new float[stream.Fields.Length * grid.Count];
        for (int i = 0; i < fields.Length; i++)
        {
            var cell = new Vector3(i % grid.X, i / grid.X % grid.Y, i / grid.X / grid.Y % grid.Z);
            Vector3 centre = (cell + new Vector3(0.5f)) / new Vector3(grid.X, grid.Y, grid.Z);
            if (!stream.TrySample(i / (int)grid.Count, centre, out fields[i])) fields[i] = float.NaN;
        }
        int[] axes = stream.IsVolume ? new[] { grid.Z, grid.Y, grid.X } : new[] { grid.Y, grid.X };
        return new
        {
            t = stream.Time, behind = stream.Timeline.Behind,
            coefficients = stream.Now.Coefficients.Take(stream.Modes).ToArray(),
            shape = axes.Prepend(stream.Fields.Length).ToArray(), fields,
        };
    }

    public static object Conditions(Value request)
    {
        var conditions = new ConditionList();
        conditions.SayServers(receiver.Scene.MainStream);
        return conditions.Items.Select(condition => condition.Word).ToArray();
    }

    public static object Columns(Value request)
    {
        var layer = (ArraysLayer)receiver.Scene.FindLayer(request["layer"].Text);
        layer.Advance(0);
        return Describe(layer.Data.Current);
    }

    public static object Describe(Columns columns) =>
        columns?.Names.ToDictionary(
            name => name, name => columns.Values.AsSpan(columns.Start(name), columns.Count).ToArray());

    /// <summary>Each event is [sent or nil, wall, now]. Returns the offset and the round trip after each.</summary>
    public static object Clock(Value request)
    {
        var clock = new ServerClock();
        return request["events"].Select(times =>
        {
            if (times[0].IsNil) clock.Frame(times[1].Double, times[2].Double);
            else clock.Pong(times[0].Double, times[1].Double, times[2].Double);
            return new[] { clock.At(0), clock.RoundTrip };
        });
    }

    public static object Address(Value request)
    {
        string text = request["text"].Text;
        return new[] { new Address(text).ToString(), Vrflow.Core.Address.Split(text).Code };
    }

    public static object Brief(Value request) =>
        new Letters().AddBrief(request["value"].Double, request["span"].Double).ToString();

    public static object AllowInternet(Value request) =>
        Vrflow.Editor.AndroidManifests.AllowInternet(request["project"].Text);

    public static object SelfTest(Value request)
    {
        var sessions = request["files"].Select(
            file => (Path.GetFileNameWithoutExtension(file.Text), File.ReadAllBytes(file.Text)));
        string[] refused = request["refused"].Select(name => name.Text);
        string report = Vrflow.Core.SelfTest.Run(new PipedGraphics(), refused, sessions, out bool passed);
        return new { report, passed };
    }

    public static void ShowReport(Value request)
    {
        var graphics = new PipedGraphics();
        (display = new SelfTest.Display(graphics)).Draw(request["report"].Text, App.ReadPose(request["head"]));
        graphics.EndPicture();
    }

    public static void HideReport(Value request) => display.Dispose();
}
