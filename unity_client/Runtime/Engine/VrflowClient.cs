using System.IO;
using UnityEngine;
using Vrflow.Core;

namespace Vrflow
{
    /// <summary>Connects to a vrflow server and shows its scene, whose origin is this object's transform.</summary>
    [AddComponentMenu("vrflow/Client"), DefaultExecutionOrder(-200), DisallowMultipleComponent]
    public sealed class VrflowClient : MonoBehaviour
    {
        public enum Role { FromJoinCode, Viewer, Trainee, Instructor }

        [Header("Server")]
        [Tooltip("As the server prints it. What a user types in the app replaces it, until this is changed.")]
        public string address = "127.0.0.1:8765";
        // Saved in the scene, so the inspector fills it only when told to.
        public string joinCode = "";
        public string traineeName = "";
        public Role role = Role.FromJoinCode;
        public bool connectOnEnable = true;
        [Tooltip("Ask for whole textures: no basis to download, but far more traffic and no prediction.")]
        public bool plainTextures;

        [Header("Picture")]
        public bool showLayers = true;
        [Tooltip("Show the status beside the user, and errors and the server's events in front.")]
        public bool showNotices = true;
        [Tooltip("The ids of layers to leave out, such as the sky where your app has its own.")]
        public string[] skippedLayers = { };
        public bool playSound = true;
        [Tooltip("Seconds from Update until the picture is seen. The flow is drawn for that moment.")]
        [Range(0, 0.1f)] public float displayLead = 0.03f;

        [Header("Velocity for your own effects")]
        [Tooltip("Empty means the scene's main stream.")]
        public string velocityStream = "";
        [Tooltip("Gets a copy of the velocity in each picture. Use a linear, signed float format.")]
        public RenderTexture velocityTarget;

        UnityGraphics graphics;
        GameObject loudspeaker;
        LinkState lastState;

        /// <summary>The link, its state, the scene and its controls. Null while this component is disabled.</summary>
        public Client Client { get; private set; }

        /// <summary>
        /// (u, v, w, 1) in m/s in the fluid and 0 elsewhere, or null. The object may change between pictures.
        /// A volume's slices lie side by side in it, as Velocity.cginc reads them.
        /// </summary>
        public Texture Velocity => UnityTexture.Of(Presenter?.Velocity);

        /// <summary>Why the picture cannot be trusted, or "".</summary>
        public string Status => Presenter?.Status ?? "";

        /// <summary>For a rig of your own: how hard the controller with the tool should vibrate, from 0 to 1.</summary>
        public float Rumble => Presenter?.Feedback.Rumble ?? 0;

#if UNITY_EDITOR
        /// <summary>Stands in for an empty `joinCode` until the editor closes. It reaches no scene or build.</summary>
        public static string EditorJoinCode
        {
            get => UnityEditor.SessionState.GetString("vrflow join code", "");
            set => UnityEditor.SessionState.SetString("vrflow join code", value);
        }
#else
        const string EditorJoinCode = "";
#endif

        internal Presenter Presenter { get; private set; }
        internal Login Login { get; private set; }

        /// <summary>Connects with the settings as they are now, in place of any link.</summary>
        public void Connect()
        {
            if (Login == null) return;
            Login.Options = Options;
            Login.Connect();
        }

        /// <summary>
        /// The motion seen at a point, in world units a second. False outside the fluid, or with no picture.
        /// </summary>
        public bool TrySample(Vector3 position, out Vector3 motion) => TrySample(position, out motion, out _, out _);

        /// <summary>`velocity` is the flow's own (u, v) in m/s, whatever the scene's size and pace.</summary>
        public bool TrySample(Vector3 position, out Vector3 motion, out Vector2 velocity) =>
            TrySample(position, out motion, out velocity, out _);

        /// <summary>`w` is the flow's third component, or 0 if it has none.</summary>
        public bool TrySample(Vector3 position, out Vector3 motion, out Vector2 velocity, out float w)
        {
            (motion, velocity, w) = (default, default, 0);
            if (Presenter == null || !Presenter.TrySample(position.ToCore(), out var seen, out var own)) return false;
            (motion, velocity, w) = (seen.ToUnity(), new Vector2(own.X, own.Y), own.Z);
            return true;
        }

        /// <summary>
        /// For a rig of your own: call it in every Update while the user holds one of the scene's pointers.
        /// </summary>
        public void Hold(string tool, Vector3 tip, Vector3 direction, float trigger) =>
            Presenter?.Hold(tool, tip.ToCore(), direction.ToCore(), trigger);

        /// <summary>
        /// For a rig of your own: where the user's feet belong while they ride something, such as a basket.
        /// </summary>
        public bool TryGetRide(out Vector3 feet, out Vector3 forward)
        {
            (feet, forward) = (default, default);
            if (!(Presenter?.Ride is Rigid floor)) return false;
            feet = transform.TransformPoint(floor.Mirrored.Position.ToUnity());
            forward = transform.TransformDirection(floor.Mirrored.Turn(System.Numerics.Vector3.UnitZ).ToUnity());
            return true;
        }

        /// <summary>
        /// For a rig of your own: call it in every Update while a rider wants to move. A length of 1 is full speed.
        /// </summary>
        public void Drive(Vector3 direction) => Presenter?.Drive(direction.ToCore());

        ClientOptions Options => new ClientOptions
        {
            Address = address, Code = string.IsNullOrEmpty(joinCode) ? EditorJoinCode : joinCode,
            Name = traineeName, Plain = plainTextures,
            Role = role == Role.FromJoinCode ? null : role.ToString().ToLowerInvariant(),
        };

        void OnEnable()
        {
            var storage = new Storage(Path.Combine(PrivateFolder.Find(), "vrflow"));
            Client = new Client(storage);
            Presenter = new Presenter(Client, graphics = new UnityGraphics());
            Login = new Login(Client, storage, Options) { Finder = new ServerFinder() };
            loudspeaker = Loudspeaker.Create(Presenter.Feedback);
            if (connectOnEnable) Login.Connect();
        }

        // Unity also calls this before a domain reload and on quitting.
        void OnDisable()
        {
            Login?.Finder.Dispose();
            Client?.Dispose();
            Presenter?.Dispose();
            graphics?.Dispose();
            UnityGraphics.Destroy(loudspeaker);
            (Client, Presenter, Login, graphics) = (null, null, null, null);
            Shader.SetGlobalTexture("_VrflowVelocity", Texture2D.blackTexture);
        }

        void OnApplicationPause(bool paused) => Client?.SetPaused(paused);

        void Update()
        {
            graphics.Layer = gameObject.layer;
            (Presenter.ShowLayers, Presenter.ShowNotices, Presenter.SkippedLayers, Presenter.WindStream) =
                (showLayers, showNotices, skippedLayers, velocityStream);
            Presenter.Feedback.Audible = playSound;
            Presenter.Anchor.Set(transform.localToWorldMatrix.ToCore());
            Client.Update(displayLead);
            if (Client == null || Client.State == lastState) return;
            lastState = Client.State;
            if (lastState == LinkState.Refused || lastState == LinkState.Reconnecting
                || lastState == LinkState.NeedsTrust)
                Debug.LogWarning($"vrflow: {Client.Message}\n{Client.Cause}", this);
        }

        void LateUpdate()
        {
            Presenter.Anchor.Set(transform.localToWorldMatrix.ToCore());
            Camera eye = Camera.main;
            if (eye != null)
                Presenter.Watch(
                    eye.transform.position.ToCore(), eye.transform.forward.ToCore(), eye.stereoEnabled,
                    eye.fieldOfView, eye.aspect, eye.nearClipPlane);
            Presenter.Draw();

            Texture velocity = Velocity != null ? Velocity : Texture2D.blackTexture;
            Shader.SetGlobalTexture("_VrflowVelocity", velocity);
            Shader.SetGlobalMatrix("_VrflowWorldToUv", Presenter.WorldToUv.ToUnity());
            Shader.SetGlobalMatrix("_VrflowVelocityToWorld", Presenter.VelocityToWorld.ToUnity());
            Mosaic mosaic = Presenter.VelocityMosaic;
            Shader.SetGlobalVector("_VrflowCells", new Vector4(mosaic.Cells.X, mosaic.Cells.Y, mosaic.Cells.Z, 0));
            Shader.SetGlobalVector("_VrflowTiles", new Vector4(mosaic.Across, mosaic.Up, 0, 0));
            if (velocityTarget != null) UnityGraphics.Blit(velocity, velocityTarget, null);
        }
    }
}
