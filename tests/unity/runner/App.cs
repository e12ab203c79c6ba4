using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using Vrflow.Core;

/// <summary>The core, wired as VrflowClient and VrflowRig wire it. Every pose in and out is in Unity's axes.</summary>
static class App
{
    public static Client Client;
    public static Presenter Presenter;
    public static Player Player;

    static readonly List<string[]> events = new List<string[]>();
    static PipedGraphics piped;
    static ServerFinder finder;

    public static void Start(Value request)
    {
        var storage = new Storage(request["folder"].Text);
        piped = request["gpu"].Boolean ? new PipedGraphics { MaxTextureSize = request["largest"].Integer() } : null;
        Client = new Client(storage);
        Presenter = new Presenter(Client, piped ?? (IGraphics)new CopyingGraphics());
        Presenter.Anchor.Set(MemoryMarshal.Read<Matrix4x4>(request["anchor"].Binary));
        var login = new Login(Client, storage, new ClientOptions
        {
            Address = request["address"].Text, Code = request["code"].Text, Name = request["name"].Text,
            Role = request["role"].IsNil ? null : request["role"].Text, Plain = request["plain"].Boolean,
        });
        login.Finder = finder = request["find"].Boolean ? new ServerFinder() : null;
        Player = request["rig"].Boolean ? new Player(Presenter, login) : null;
        events.Clear();
        Client.EventCame += news => events.Add(new[] { news.Kind, news.Text });
        login.Connect();
    }

    public static void Stop(Value request)
    {
        finder?.Dispose();
        Client.Dispose();
        Presenter.Dispose();
    }

    public static object Step(Value request)
    {
        Client.Update();
        Player?.Update(ReadSenses(request["senses"]), 0.1f);
        Value hold = request["hold"], eye = request["eye"];
        if (!hold.IsNil) Presenter.Hold(hold[0].Text, hold[1].Vector, hold[2].Vector, hold[3].Single);
        Presenter.Drive(request["drive"].Vector);
        if (!eye.IsNil)
            Presenter.Watch(eye[0].Vector, eye[1].Vector, false, 45, request["senses"]["aspect"].Single, 0.03f);
        Presenter.Draw();
        piped?.EndPicture();
        Scene scene = Client.Scene;
        return new
        {
            state = Client.State, status = Presenter.Status, check = Client.CheckCode, restarts = Client.Restarts,
            conditions = Client.Conditions.Select(condition => condition.Word).ToArray(),
            events, cause = Client.Cause?.GetType().Name,
            client = Client.Welcome?.Client, role = Client.Welcome?.Role, frames = Client.Frames,
            name = Client.Welcome?.Name, pin = Client.Welcome?.Pin,
            servers = finder?.Servers.Select(server => server.Address).ToArray(),
            fetched = Client.BytesFetched,
            t = scene?.Time, origin = Player?.Origin, background = Player?.Background, near = Player?.NearClip,
            built = Presenter.Built,
            size = Player?.Size, degrees = Player?.FieldOfView,
            tool = Presenter.Grip.Tool?.Id, tip = Presenter.Grip.Tip, rumble = Presenter.Feedback.Rumble,
            velocity = Presenter.Velocity == null
                ? (int?)null
                : piped == null ? 0 : PipedGraphics.IdOf(Presenter.Velocity),
            cells = Presenter.VelocityMosaic.Cells.Vector,
            tiles = new[] { Presenter.VelocityMosaic.Across, Presenter.VelocityMosaic.Up },
            to_uv = Presenter.WorldToUv, to_world = Presenter.VelocityToWorld,
            settings = scene?.Controls.ToDictionary(c => c.Id, c => c.Option ?? (object)c.Number),
            words = scene?.Layers.OfType<TextLayer>().ToDictionary(layer => layer.Id, layer => layer.Text),
        };
    }

    /// <summary>The server's wall clock at the last picture.</summary>
    public static object Wall(Value request) => Client.Scene.Wall;

    public static void Trust(Value request) => Client.Trust();

    public static void Pause(Value request) => Client.SetPaused(request["paused"].Boolean);

    public static void Show(Value request) => Presenter.ShowLayers = request["layers"].Boolean;

    public static void Skip(Value request) => Presenter.SkippedLayers = request["layers"].Select(id => id.Text);

    public static void HideNotices(Value request) => Presenter.ShowNotices = false;

    public static void LoseTargets(Value request) => piped.TargetsLost = true;

    public static object Stream(Value request) => Offline.Describe(Client.Scene.FindStream(request["name"].Text));

    public static object Columns(Value request) =>
        Offline.Describe(((ArraysLayer)Client.Scene.FindLayer(request["layer"].Text)).Data.Current);

    public static object Sample(Value request) =>
        Presenter.TrySample(request["at"].Vector, out Vector3 motion, out Vector3 velocity)
            ? new { motion, velocity }
            : null;

    /// <summary>So many samples of stereo sound, at 48 kHz.</summary>
    public static object Listen(Value request)
    {
        var samples = new float[2 * request["samples"].Integer()];
        Presenter.Feedback.Play(samples, 2, 48000);
        return samples;
    }

    public static object Cut(Value request)
    {
        CutPlane cut = ((SliceLayer)Client.Scene.FindLayer(request["layer"].Text)).CutPlane;
        return new[] { cut.PointInScene, cut.Normal };
    }

    public static object Locate(Value request) =>
        Presenter.Menu?.Find(request["label"].Text) is Widget widget
            ? Vector3.Transform(Presenter.Menu.Locate(widget, request["share"].Single), Presenter.Anchor.ToWorld)
            : (object)null;

    public static object Read(Value request) => Presenter.Menu?.Find(request["label"].Text)?.Value;

    public static object Wrote(Value request) => piped.Written.ToString().Contains(request["text"].Text);

    public static Senses ReadSenses(Value senses) => new Senses
    {
        Headset = senses["headset"].Boolean, Head = ReadPose(senses["head"]),
        Left = ReadController(senses["left"]), Right = ReadController(senses["right"]),
        Cursor = senses["cursor"].Range, Wheel = senses["wheel"].Single, Aspect = senses["aspect"].Single,
        LeftButton = senses["button"].Is("left"), MiddleButton = senses["button"].Is("middle"),
        RightButton = senses["button"].Is("right"), Keys = senses["keys"].Vector,
        ControlKey = senses["key"].Is("ctrl"), ViewKey = senses["key"].Is("v"), MuteKey = senses["key"].Is("m"),
    };

    static Controller ReadController(Value hand) => new Controller
    {
        Tracked = !hand["aim"].IsNil, Aim = hand["aim"].IsNil ? Rigid.Identity : ReadPose(hand["aim"]),
        Trigger = hand["trigger"].Single, Squeeze = hand["squeeze"].Single,
        Stick = hand["stick"].Range, Lower = hand["button"].Is("lower"), Upper = hand["button"].Is("upper"),
    };

    public static Rigid ReadPose(Value pose) => new Rigid(
        pose[0].Vector, new Quaternion(pose[1][0].Single, pose[1][1].Single, pose[1][2].Single, pose[1][3].Single));
}
